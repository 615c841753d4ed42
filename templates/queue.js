// Keyboard shortcuts. Every page works without them.
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const eyes = all("fieldset[data-eye]");
let eye;

function choose(chosen) {
  eye = chosen ?? eye;
  eyes.forEach((each) => each.classList.toggle("current", each === eye));
}

const field = (name) => eye.querySelector(`[name$="-${name}"]`);

function grade(key) {
  if (key === "r" || key === "l") choose(eyes.find((each) => each.dataset.eye[0] === key));
  else if (/^[0-4]$/.test(key)) [field("grade").value, field("quality").value] = [key, "gradable"];
  else if (key === "u") field("quality").value = "ungradable";
  else if (key === "m") field("oedema").click();
  else return false;
  eye.scrollIntoView({ block: "nearest" });
  return true;
}

function press(key) {
  const rows = all("a.row");
  const dialog = document.querySelector("dialog[open]");
  const controls = all("[data-key]").filter((each) => each.closest("dialog") === dialog);
  const control = controls.find((each) => each.dataset.key === key);
  if (control) control.matches("input:not([type=checkbox])") ? control.focus() : control.click();
  else if (dialog) return false;
  else if (key === "z") document.querySelector("a.zoom")?.click();
  else if (key === "j" || key === "k") rows[rows.indexOf(document.activeElement) + (key === "j" ? 1 : -1)]?.focus();
  else return eye !== undefined && grade(key);
  return true;
}

document.addEventListener("keydown", (event) => {
  const typing = event.target.matches("input:not([type=checkbox], [type=range]), select:not(dialog *)");
  if (typing && event.key === "Escape") event.target.blur();
  // Signing takes two keys, so that no typed word signs, and a held key signs only once.
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && eye) {
    event.preventDefault();
    const elsewhere = event.target.closest("form:not(#review), dialog");
    if (!event.repeat && !elsewhere) document.querySelector("#sign").click();
  } else if (!(typing || event.ctrlKey || event.metaKey || event.altKey) && press(event.key)) event.preventDefault();
});
eyes.forEach((each) => each.addEventListener("focusin", () => choose(each)));
choose(eyes[0]);

// Back fetches the page anew, and the grader may not notice that it has changed. Signing it is
// then refused once, unless the only change is their own signature.
const version = document.querySelector("#review [name=version]");
if (version) {
  const [seen, now] = [history.state?.version, Number(version.value)];
  const returned = performance.getEntriesByType("navigation")[0]?.type === "back_forward";
  if (returned && seen && !(seen + 1 === now && "own" in version.dataset)) version.value = seen;
  history.replaceState({ version: Number(version.value) }, "");
}
