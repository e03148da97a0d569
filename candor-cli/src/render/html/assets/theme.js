// The choice between light and dark, which follows the system until the reader makes one.

const THEME_KEY = "candor-theme";

/** @param {HTMLElement} toggle */
export function setUpTheme(toggle) {
  const system = matchMedia("(prefers-color-scheme: dark)");
  let chosen = withStorage((storage) => storage.getItem(THEME_KEY));
  const isDark = () => (chosen ? chosen === "dark" : system.matches);
  const apply = () => {
    document.documentElement.style.colorScheme = isDark() ? "dark" : "light";
    toggle.textContent = isDark() ? "Light" : "Dark";
    toggle.title = "Switch the theme";
  };
  toggle.addEventListener("click", () => {
    const theme = isDark() ? "light" : "dark";
    chosen = theme;
    withStorage((storage) => storage.setItem(THEME_KEY, theme));
    apply();
  });
  system.addEventListener("change", apply);
  apply();
}

/**
 * A sandboxed frame, which is how some CI servers show a page, throws at any use of storage.
 * @template T
 * @param {(storage: Storage) => T} use
 */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}
