// Streamlit adds an entry to the history whenever the app writes the address. After a change of page that can be a
// second entry, and Back would then stay on the page. So each act of the visitor adds one entry at most.
if (!window.tightAuditKeepsHistory) {
  window.tightAuditKeepsHistory = true;
  let hasActed = false;
  for (const kind of ["pointerdown", "click", "keydown", "change"]) {
    document.addEventListener(kind, () => (hasActed = true), true);
  }
  // A link to the open page would empty the address, and with it the settings.
  const pageOf = (path) => path.replace(/\/(audit)?$/, "");
  const stayHere = (click) => {
    const link = click.target.closest("a[href]");
    const isHere = link?.origin === location.origin && !link.search && pageOf(link.pathname) === pageOf(location.pathname);
    if (isHere && !link.download && !link.hash && !(click.ctrlKey || click.metaKey)) {
      click.preventDefault();
      click.stopPropagation();
    }
  };
  document.addEventListener("click", stayHere, true);
  const push = history.pushState.bind(history);
  history.pushState = (state, title, address) => {
    const isOtherPage = new URL(address, location.href).pathname !== location.pathname;
    if (hasActed || isOtherPage) push(state, title, address);
    else history.replaceState(state, title, address);
    hasActed = false;
  };
}
