// The text that has a contrast below `least`, by WCAG's formula.
(least) => {
  const exempt = ":disabled, [data-testid=stSliderThumbValue]"; // the value floats clear of the thumb that holds it
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const luminance = (layers) => {
    for (const [colour, opacity] of [["white", 1], ...layers]) {
      Object.assign(canvas, { fillStyle: colour, globalAlpha: opacity }).fillRect(0, 0, 1, 1);
    }
    const linear = (value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
    const [red, green, blue] = [...canvas.getImageData(0, 0, 1, 1).data].map((value) => linear(value / 255));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
  };
  const contrast = (element) => {
    const behind = [];
    let opacity = 1;
    for (let each = element; each; each = each.parentElement) {
      behind.unshift([getComputedStyle(each).backgroundColor, 1]);
      opacity *= getComputedStyle(each).opacity;
    }
    const both = [luminance(behind), luminance([...behind, [getComputedStyle(element).color, opacity]])];
    return (Math.max(...both) + 0.05) / (Math.min(...both) + 0.05);
  };
  const hasText = (element) => [...element.childNodes].some((node) => node.nodeType === 3 && node.data.trim());
  return [...document.querySelectorAll(":is([data-testid=stMarkdownContainer], [data-testid=stCaptionContainer]) *")]
    .filter((element) => hasText(element) && element.checkVisibility({ opacityProperty: true }) && !element.closest(exempt))
    .map((element) => [Number(contrast(element).toFixed(2)), element.textContent.slice(0, 40)])
    .filter(([ratio]) => ratio < least);
}
