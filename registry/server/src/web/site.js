// Storage is private to one port, where a cookie is not.
const given = location.hash.match(/^#key=(\w+)$/);
if (given) {
  localStorage.setItem("key", given[1]);
  history.replaceState(null, "", location.pathname + location.search);
}
for (const field of document.querySelectorAll("input[name=key][type=password]")) {
  const key = localStorage.getItem("key");
  if (key?.startsWith(field.dataset.start)) {
    field.value = key;
    field.parentElement.hidden = true;
  }
}
for (const block of navigator.clipboard ? document.querySelectorAll("pre.copy") : []) {
  const button = Object.assign(document.createElement("button"), { textContent: "Copy", className: "plain" });
  button.onclick = () => navigator.clipboard.writeText(block.textContent).then(() => (button.textContent = "Copied"));
  block.previousElementSibling.append(button);
}
