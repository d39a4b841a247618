// Every page works without its scripts. This one adds what any page may use.
document.documentElement.classList.add("script")

for (const form of document.forms) {
  if ("submitOnChange" in form.dataset) {
    form.addEventListener("change", () => {
      form.submit()
      // The person may yet decide to stay, and the choice must then name what the page shows.
      form.reset()
    })
  }
  form.addEventListener("submit", event => {
    const question = event.submitter?.dataset.confirm ?? form.dataset.confirm
    if (question && !confirm(question)) event.preventDefault()
  })
}

for (const all of document.querySelectorAll("input")) {
  if (!("selectAll" in all.dataset)) continue
  all.addEventListener("change", () => {
    for (const box of all.form?.querySelectorAll("input") ?? []) box.checked = all.checked
  })
}

for (const button of document.querySelectorAll("button")) {
  const { copy, copied = "" } = button.dataset
  if (!copy) continue
  const label = button.textContent
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(document.getElementById(copy)?.textContent ?? "")
    button.textContent = copied
    setTimeout(() => Object.assign(button, { textContent: label }), 4000)
  })
}

for (const input of document.querySelectorAll("input")) {
  const { maxFiles, maxBytes, tooLarge } = input.dataset
  if (!tooLarge) continue
  // The gateway would refuse a larger request with an error of its own, and the page would be gone.
  input.addEventListener("change", () => {
    const sizes = [...(input.files ?? [])].map(file => file.size)
    const fits = sizes.length <= Number(maxFiles) && sizes.reduce((sum, size) => sum + size, 0) <= Number(maxBytes)
    input.setCustomValidity(fits ? "" : tooLarge)
    input.reportValidity()
  })
}

// A new client gets the browser's time zone. A browser that hides its own says UTC or Iceland's.
const zone = Intl.DateTimeFormat().resolvedOptions().timeZone
for (const option of document.querySelectorAll("option")) {
  const isUnchosen = option.closest("select#timezone")?.querySelector("option[value='']:checked")
  if (isUnchosen && option.value === zone && !/UTC|Reykjavik/.test(zone)) option.selected = true
}

// Work that one request cannot finish goes on by itself for as long as its page is open.
document.querySelector("[data-go-on]")?.querySelector("form")?.submit()

const phone = matchMedia("(max-width: 52rem)")
function foldMenu() {
  document.querySelector("[data-folded-on-phone]")?.toggleAttribute("open", !phone.matches)
}
phone.addEventListener("change", foldMenu)
foldMenu()
