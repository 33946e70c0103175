// Whether the sidebar is where it belongs at this width, nothing slides or fades, and every chart has taken its room.
() => {
  const sidebar = document.querySelector("[data-testid=stSidebar]");
  const belongsOpen = innerWidth > 768;
  if (sidebar && (sidebar.getBoundingClientRect().right > 0) !== belongsOpen) return false;
  // Chromium may go on listing a transition that has finished.
  const isMoving = (animation) => animation instanceof CSSTransition && animation.playState !== "finished";
  if (document.getAnimations().some(isMoving)) return false;
  return [...document.querySelectorAll("[data-testid=stVegaLiteChart]")].every((chart) => {
    const room = chart.closest("[data-testid=stElementContainer]").clientWidth;
    return !room || Math.abs(chart.querySelector("svg.marks")?.getAttribute("width") - room) < 3;
  });
}
