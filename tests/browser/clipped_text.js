// Every text of a chart that reaches past the chart's edge or ends in an ellipsis.
() =>
  [...document.querySelectorAll("[data-testid=stVegaLiteChart] svg.marks")].flatMap((chart) => {
    const own = chart.getBoundingClientRect();
    const holder = chart.closest("[data-testid=stVegaLiteChart]").getBoundingClientRect();
    const right = Math.min(own.right, holder.right);
    const isCut = (text) => {
      const box = text.getBoundingClientRect();
      const isOutside = box.left < own.left - 1 || box.right > right + 1 || box.top < own.top - 3 || box.bottom > own.bottom + 3;
      return box.width > 0 && text.getAttribute("opacity") !== "0" && (isOutside || text.textContent.endsWith("…"));
    };
    return [...chart.querySelectorAll("text")].filter(isCut).map((text) => text.textContent);
  })
