// Streamlit remembers the theme under the address that a tab was opened at, so a link to another page would lose it.
if (!window.tightAuditThemeTimer) {
  const opened = new URL(performance.getEntriesByType("navigation")[0].name).pathname;
  const keyOf = (path) => `stActiveTheme-${path}-v2`;
  const root = opened.slice(0, opened.lastIndexOf("/") + 1);
  let last = null;
  window.tightAuditThemeTimer = setInterval(() => {
    const theme = localStorage.getItem(keyOf(opened));
    if (theme && theme !== last) {
      last = theme;
      for (const page of ["", ...PAGES]) localStorage.setItem(keyOf(root + page), theme);
    }
  }, 300);
}
