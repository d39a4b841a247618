// The editor's live preview.
const editor = /** @type {HTMLFormElement} */ (document.getElementById("editor"))
const show = /** @type {HTMLButtonElement} */ (editor.querySelector("#show"))
const stage = /** @type {HTMLElement} */ (editor.querySelector(".stage"))
let lastField = /** @type {HTMLTextAreaElement} */ (editor.elements.namedItem("html"))
let timer = 0
let previews = 0
let unsaved = "unsaved" in editor.dataset

// A new frame each time: the old one stays until it is ready, and the Back button does not step through previews.
function preview() {
  const frame = /** @type {HTMLIFrameElement} */ (stage.firstElementChild?.cloneNode())
  frame.name = `preview-${++previews}`
  frame.className = "loading"
  stage.append(frame)
  frame.addEventListener("load", () => {
    frame.className = ""
    while (frame.previousElementSibling) frame.previousElementSibling.remove()
  })
  show.formTarget = frame.name
  editor.requestSubmit(show)
}

/** @param {Event} event */
const typedIn = ({ target }) => (target instanceof HTMLElement && target.matches(".code") ? target : null)

editor.addEventListener("input", event => {
  unsaved ||= Boolean(typedIn(event))
  clearTimeout(timer)
  timer = setTimeout(preview, typedIn(event) ? 400 : 0)
})
editor.addEventListener("focusin", event => {
  lastField = /** @type {HTMLTextAreaElement | null} */ (typedIn(event)) ?? lastField
})
editor.addEventListener("submit", event => {
  if (event.submitter === show) return
  unsaved = false
  clearTimeout(timer)
})
addEventListener("beforeunload", event => {
  if (unsaved) event.preventDefault()
})
for (const chip of editor.querySelectorAll("[data-insert]")) {
  chip.addEventListener("click", () => {
    lastField.focus()
    lastField.setRangeText(chip.textContent ?? "", lastField.selectionStart, lastField.selectionEnd, "end")
    lastField.dispatchEvent(new Event("input", { bubbles: true }))
  })
}
preview()
