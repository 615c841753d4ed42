// Keyboard shortcuts and the viewer. Every page works without them.
const all = (selector) => [...document.querySelectorAll(selector)];
const viewer = document.querySelector("#viewer");
const canvas = document.querySelector(".canvas");
const eyes = all("fieldset[data-eye]");
let shown = -1;
let eye;

function view(number) {
  const links = all(".zoom");
  if (!links.length) return;
  shown = number % links.length;
  canvas.classList.remove("full");
  // An old picture must not stay on show while the next one loads.
  canvas.firstChild.removeAttribute("src");
  canvas.firstChild.src = links[shown].href;
  if (!viewer.open) viewer.showModal();
  canvas.focus();
}

function zoom(x, y) {
  const picture = canvas.firstChild;
  const { width, height, left, top } = canvas.getBoundingClientRect();
  const scale = Math.min(width / picture.naturalWidth, height / picture.naturalHeight);
  canvas.classList.toggle("full");
  const [right, down] = [x === undefined ? 0 : x - left - width / 2, y === undefined ? 0 : y - top - height / 2];
  canvas.scrollTo(
    picture.naturalWidth / 2 + right / scale - width / 2,
    picture.naturalHeight / 2 + down / scale - height / 2,
  );
}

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
  const control = all("[data-key]").find((each) => each.dataset.key === key);
  if (viewer?.open && !["g", "z", "+"].includes(key)) return false;
  if (control) control.matches("input:not([type=checkbox])") ? control.focus() : control.click();
  else if (key === "z" && viewer) view(shown + 1);
  else if (key === "+" && viewer?.open) zoom();
  else if (key === "j" || key === "k") rows[rows.indexOf(document.activeElement) + (key === "j" ? 1 : -1)]?.focus();
  else return eye !== undefined && grade(key);
  return true;
}

document.addEventListener("keydown", (event) => {
  const typing = event.target.matches("input:not([type=checkbox]), select");
  if (typing && event.key === "Escape") event.target.blur();
  // A held key must not sign one visit after another.
  if (typing || event.ctrlKey || event.metaKey || event.altKey || (event.repeat && event.key === "s")) return;
  if (press(event.key)) event.preventDefault();
});
all(".zoom").forEach((link, number) =>
  link.addEventListener("click", (event) => {
    event.preventDefault();
    view(number);
  }),
);
canvas?.addEventListener("click", (event) => zoom(event.clientX, event.clientY));
eyes.forEach((each) => each.addEventListener("focusin", () => choose(each)));
choose(eyes[0]);
