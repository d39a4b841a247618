// Keeps what is typed into a form with `data-draft` in this browser. A text is dropped only once the server has said
// that it is saved, the person has discarded it or logged out, or a week has passed.

const DRAFT_DAYS = 7
const draftPrefix = `draft ${document.body.dataset.user} `

/**
 * @typedef {object} Draft
 * @property {Record<string, string>} values Each typed text, and the hidden field that says what it is based on.
 * @property {Record<string, string>} labels The label of each typed text's box.
 * @property {number} at
 * @property {{id: string, values: Record<string, string>}} [sent] The texts of the latest attempt to save.
 */

/** @param {string} key */
const readDraft = key =>
  /** @type {Draft} */ ({ values: {}, labels: {}, at: 0, ...JSON.parse(localStorage.getItem(key) ?? "{}") })

const draftKeys = () => Object.keys(localStorage).filter(key => key.startsWith("draft "))

/**
 * Changes a draft as it is stored now, since another tab may have typed into it too.
 * @param {string} key
 * @param {(draft: Draft) => void} change
 */
function changeDraft(key, change) {
  const draft = readDraft(key)
  change(draft)
  if (Object.keys(draft.labels).length) localStorage.setItem(key, JSON.stringify({ ...draft, at: Date.now() }))
  else localStorage.removeItem(key)
}

/**
 * @param {Draft} draft
 * @param {string} name
 */
function forget(draft, name) {
  delete draft.values[name]
  delete draft.labels[name]
}

/** Drops the texts that the server has just saved, unless they have been changed since they were sent. */
function forgetSaved() {
  const id = document.querySelector("[data-saved]")?.getAttribute("data-saved")
  for (const key of draftKeys().filter(key => id && readDraft(key).sent?.id === id)) {
    changeDraft(key, draft => {
      const sent = Object.entries(draft.sent?.values ?? {})
      for (const [name, value] of sent) if (draft.values[name] === value) forget(draft, name)
      delete draft.sent
    })
  }
}

/** @param {HTMLFormElement} form */
function keepDraft(form) {
  const key = draftPrefix + form.dataset.draft
  /** @param {string} name */
  const named = name => /** @type {HTMLInputElement | null} */ (form.elements.namedItem(name))
  const fields = () => [.../** @type {NodeListOf<HTMLInputElement>} */ (form.querySelectorAll("[data-base]"))]
  // After a refused post, the page holds what was sent and not what is saved. It also has newer bases than the draft.
  const wasPosted = "posted" in form.dataset
  const shown = new Map(fields().map(field => [field, field.value]))
  const unsaved = new Set(wasPosted ? Object.keys(readDraft(key).labels) : [])

  /** A text is kept with what it is based on, so that saving it later still notices a colleague's change. */
  function store() {
    changeDraft(key, draft => {
      for (const field of fields()) {
        if (field.value === (last.get(field) ?? "")) continue
        last.set(field, field.value)
        if (field.value === (shown.get(field) ?? "") && !unsaved.has(field.name)) forget(draft, field.name)
        else keep(draft, field)
      }
    })
    form.toggleAttribute("data-unsaved", localStorage.getItem(key) !== null)
  }

  /**
   * @param {Draft} draft
   * @param {HTMLInputElement} field
   */
  function keep(draft, field) {
    for (const one of [field, named(field.dataset.base ?? "") ?? field]) draft.values[one.name] = one.value
    draft.labels[field.name] = field.labels?.[0]?.firstChild?.textContent?.trim() ?? ""
  }

  /** @param {Draft} draft */
  function restore(draft) {
    for (const name of Object.keys(draft.values)) {
      // The page's own script may add a field that it does not have yet.
      if (!named(name)) form.dispatchEvent(new CustomEvent("missingfield", { detail: name }))
    }
    for (const field of fields().filter(field => field.name in draft.values)) {
      const [value, base] = [draft.values[field.name], named(field.dataset.base ?? "")]
      if (value === field.value && !wasPosted) {
        forget(draft, field.name)
        continue
      }
      if (base && !wasPosted) base.value = draft.values[base.name] ?? base.value
      if (value !== field.value) notice.hidden = false
      field.value = value
      field.closest("details")?.setAttribute("open", "")
      keep(draft, field)
    }
    for (const [name, label] of Object.entries(draft.labels)) if (!named(name)) showApart(label, draft.values[name])
  }

  /**
   * Shows a text whose box is gone, as after a colleague's change to the HTML.
   * @param {string} label
   * @param {string} value
   */
  function showApart(label, value) {
    const box = Object.assign(document.createElement("label"), { textContent: label })
    box.append(Object.assign(document.createElement("textarea"), { value, readOnly: true }))
    apart.hidden = false
    apart.lastElementChild?.before(box)
  }

  const notice = /** @type {HTMLElement} */ (form.querySelector("[data-restored]"))
  const apart = /** @type {HTMLElement} */ (form.querySelector("[data-apart]"))
  changeDraft(key, restore)
  const last = new Map(fields().map(field => [field, field.value]))
  store()

  notice.querySelector("button")?.addEventListener("click", () => {
    changeDraft(key, draft => {
      for (const field of fields()) forget(draft, field.name)
    })
    form.removeAttribute("data-unsaved")
    // A reload would send a refused post again.
    location.replace(named("page")?.value ?? "")
  })
  apart.querySelector("button")?.addEventListener("click", () => {
    changeDraft(key, draft => {
      for (const name of Object.keys(draft.labels)) if (!named(name)) forget(draft, name)
    })
    apart.hidden = true
    store()
  })
  form.addEventListener("input", store)
  form.addEventListener("submit", ({ submitter }) => {
    if (submitter?.hasAttribute("formtarget")) return
    const id = /** @type {HTMLInputElement} */ (named("draft"))
    id.value = Math.random().toString(36).slice(2)
    const saving = fields().filter(field => field.name === (submitter?.dataset.saves ?? field.name))
    changeDraft(key, draft => {
      draft.sent = { id: id.value, values: Object.fromEntries(saving.map(field => [field.name, field.value])) }
    })
    form.removeAttribute("data-unsaved")
  })
}

/**
 * Logging out deletes the drafts, so it asks first if there are any.
 * @this {HTMLFormElement}
 * @param {Event} event
 */
function logOut(event) {
  const own = draftKeys().filter(key => key.startsWith(draftPrefix))
  if (own.length && !confirm(this.dataset.unsavedQuestion)) return event.preventDefault()
  for (const form of document.forms) form.removeAttribute("data-unsaved")
  for (const key of own) localStorage.removeItem(key)
}

for (const key of draftKeys()) {
  if (readDraft(key).at < Date.now() - DRAFT_DAYS * 86_400_000) localStorage.removeItem(key)
}
forgetSaved()
for (const form of document.forms) {
  if (form.dataset.draft) keepDraft(form)
  if (form.getAttribute("action") === "/admin/logout") form.addEventListener("submit", logOut)
}

// A reload must not tell of the last action again.
const withoutNews = new URL(location.href)
for (const name of ["done", "draft"]) withoutNews.searchParams.delete(name)
if (new URL(location.href).searchParams.has("done")) history.replaceState(null, "", withoutNews)
