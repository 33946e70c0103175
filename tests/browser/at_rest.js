// Whether the sidebar is where it belongs at this width, nothing slides or fades, and every chart has taken its room.
() => {
  const sidebar = document.querySelector("[data-testid=stSidebar]");
  const belongsOpen = innerWidth > 768;
  if (sidebar && (sidebar.getBoundingClientRect().right > 0) !== belongsOpen) return false;
  if (document.getAnimations().some((animation) => animation instanceof CSSTransition)) return false;
  return [...document.querySelectorAll("[data-testid=stVegaLiteChart]")].every((chart) => {
    const room = chart.closest("[data-testid=stElementContainer]").clientWidth;
    return !room || Math.abs(chart.querySelector("svg.marks")?.getAttribute("width") - room) < 3;
  });
}
