import { createStore } from "./store";

const KEY = "lanewise.theme";
const system = matchMedia("(prefers-color-scheme: dark)");

export const isDark = createStore(false);

function apply() {
  const chosen = localStorage.getItem(KEY);
  const dark = chosen ? chosen === "dark" : system.matches;
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  isDark.set(dark);
}

/** Going back to the system's theme follows the system again. */
export function toggleTheme() {
  const dark = !isDark.get();
  if (dark === system.matches) localStorage.removeItem(KEY);
  else localStorage.setItem(KEY, dark ? "dark" : "light");
  apply();
}

system.addEventListener("change", apply);
apply();
