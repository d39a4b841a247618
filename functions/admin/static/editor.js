// The editors: the live preview, inserting a placeholder, and line numbers.
const editor = /** @type {HTMLFormElement} */ (document.getElementById("editor"))

/** @param {HTMLElement} stage */
function previewLive(stage) {
  const show = /** @type {HTMLButtonElement} */ (editor.querySelector("#show"))
  let timer = 0
  let previews = 0

  // A new frame each time: the old one stays until it is ready, and the Back button does not step through previews.
  editor.addEventListener("submit", ({ submitter }) => {
    clearTimeout(timer)
    if (!submitter?.hasAttribute("formtarget")) return
    const frame = /** @type {HTMLIFrameElement} */ (stage.firstElementChild?.cloneNode())
    Object.assign(frame, { name: `preview-${++previews}`, className: "loading" })
    stage.append(frame)
    frame.addEventListener("load", () => {
      frame.className = ""
      while (frame.previousElementSibling) frame.previousElementSibling.remove()
    })
    submitter.setAttribute("formtarget", frame.name)
    if (submitter !== show) stage.scrollIntoView({ block: "nearest" })
  })
  editor.addEventListener("input", ({ target }) => {
    clearTimeout(timer)
    timer = setTimeout(() => editor.requestSubmit(show), target instanceof HTMLSelectElement ? 0 : 400)
  })
  editor.requestSubmit(show)
}

/** @param {Element} box */
function numberLines(box) {
  const numbers = /** @type {HTMLElement} */ (box.firstElementChild)
  const text = /** @type {HTMLTextAreaElement} */ (box.lastElementChild)
  const follow = () => {
    numbers.textContent = `${Array.from(text.value.split("\n"), (_, at) => at + 1).join("\n")}\n\n\n`
    numbers.scrollTop = text.scrollTop
  }
  text.addEventListener("input", follow)
  text.addEventListener("scroll", follow)
  follow()
}

let lastField = /** @type {HTMLTextAreaElement} */ (editor.querySelector("textarea"))
editor.addEventListener("focusin", ({ target }) => {
  if (target instanceof HTMLElement && "base" in target.dataset) lastField = /** @type {HTMLTextAreaElement} */ (target)
})
for (const chip of editor.querySelectorAll("[data-insert]")) {
  // Safari gives a button no focus, and the box's placeholders would be hidden before the click arrives.
  chip.addEventListener("mousedown", event => event.preventDefault())
  chip.addEventListener("click", () => {
    lastField.focus()
    lastField.setRangeText(
      chip.getAttribute("data-insert") ?? "",
      lastField.selectionStart,
      lastField.selectionEnd,
      "end",
    )
    lastField.dispatchEvent(new Event("input", { bubbles: true }))
  })
}

addEventListener("beforeunload", event => {
  if ("unsaved" in editor.dataset) event.preventDefault()
})
for (const box of editor.querySelectorAll(".numbered")) numberLines(box)
for (const stage of editor.querySelectorAll(".stage")) previewLive(/** @type {HTMLElement} */ (stage))
