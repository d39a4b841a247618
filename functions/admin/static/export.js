// Fetches a large export in pieces, as one answer of the admin holds only a few megabytes.
const exportForm = /** @type {HTMLFormElement} */ (document.querySelector("[data-export]"))
const exported = /** @type {HTMLOutputElement} */ (exportForm.querySelector("output"))

/** @param {URLSearchParams} fields */
async function fetchTable(fields) {
  /** @type {Set<string>} */
  const columns = new Set()
  const rows = []
  do {
    // Each piece has the columns of its own rows, and its cells come quoted.
    /** @type {{header: string[], rows: string[][], before: string | null}} */
    const piece = await (await fetch(exportForm.dataset.export ?? "", { method: "POST", body: fields })).json()
    for (const column of piece.header) columns.add(column)
    for (const cells of piece.rows) rows.push(new Map(cells.map((cell, at) => [piece.header[at], cell])))
    fields.set("before", piece.before ?? "")
    exported.textContent = `${rows.length.toLocaleString()} …`
  } while (fields.get("before"))
  return [[...columns], ...rows.map(row => [...columns].map(column => row.get(column) ?? '""'))]
}

exportForm.addEventListener("submit", async event => {
  event.preventDefault()
  const fields = new URLSearchParams([...new FormData(exportForm)].map(([name, value]) => [name, String(value)]))
  try {
    const lines = (await fetchTable(fields)).map(cells => `${cells.join(fields.get("delimiter") ?? ",")}\r\n`)
    const link = document.createElement("a")
    link.href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }))
    link.download = "submissions.csv"
    link.click()
    exported.textContent = ""
  } catch {
    exported.textContent = exportForm.dataset.failed ?? ""
  }
})
