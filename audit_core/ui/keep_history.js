// Streamlit adds an entry to the history whenever the app writes the address. After a change of page that can be a
// second entry, and Back would then stay on the page. So each act of the visitor adds one entry at most.
if (!window.tightAuditKeepsHistory) {
  window.tightAuditKeepsHistory = true;
  let hasActed = false;
  for (const kind of ["pointerdown", "click", "keydown", "change"]) {
    document.addEventListener(kind, () => (hasActed = true), true);
  }
  const push = history.pushState.bind(history);
  history.pushState = (state, title, address) => {
    const isOtherPage = new URL(address, location.href).pathname !== location.pathname;
    if (hasActed || isOtherPage) push(state, title, address);
    else history.replaceState(state, title, address);
    hasActed = false;
  };
}
