/** @import {Granted, Settings} from "./served.js" */
import { fault, PATIENCE_MS } from "./api.js"

/** @typedef {[string, File][]} Files Each with its field. */

/**
 * Takes the chosen files out of the form's data.
 * @param {FormData} entries
 */
export function splitFiles(entries) {
  const data = new FormData()
  /** @type {Files} */
  const files = []
  for (const [name, value] of entries) {
    if (typeof value === "string") data.append(name, value)
    else if (value.name || value.size) files.push([name, value])
  }
  return { data, files }
}

/** @param {Files} files */
const sizeOf = files => files.reduce((sum, [, file]) => sum + file.size, 0)

/**
 * @param {Files} files
 * @param {Settings} settings
 */
export function checkFiles(files, { megabytes, max_files }) {
  const largest = [...files].sort((a, b) => b[1].size - a[1].size)[0]?.[0]
  if (files.length > max_files) throw fault("TOO_MANY_FILES", largest)
  // A form that takes no files is left to refuse them itself, so that its operator hears of it.
  if (megabytes && sizeOf(files) > megabytes * 2 ** 20) throw fault("FILES_TOO_BIG", largest)
}

/** @param {Files} files */
export async function describeFiles(files) {
  const described = []
  for (const [field, file] of files) {
    // A browser refuses to read a file that has changed on disk since it was chosen.
    const content = await file.arrayBuffer().catch(() => Promise.reject(fault("FILE_CHANGED", field)))
    const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", content))
    described.push({ field, name: file.name, size: file.size, sha256: btoa(String.fromCharCode(...digest)) })
  }
  return JSON.stringify(described)
}

/** One post's upload. It outlives a failed try, so that the next one sends only the files that are missing. */
export class Upload {
  /**
   * @param {string} described
   * @param {Granted} granted
   */
  constructor(described, granted) {
    this.described = described
    this.granted = granted
    this.done = 0
  }

  /**
   * @param {Files} files
   * @param {(share: number) => void} report
   */
  async finish(files, report) {
    for (; this.done < files.length; this.done++) {
      const [, file] = files[this.done]
      const before = sizeOf(files.slice(0, this.done))
      const put = () =>
        putFile(this.granted.uploads[this.done], file, share =>
          report((before + share * file.size) / (sizeOf(files) || 1)),
        )
      // S3 asks its clients to repeat a request after a 500 or a 503.
      await put().catch(async error => {
        if (error.message !== "UNAVAILABLE") throw error
        await new Promise(wake => setTimeout(wake, 1000))
        return put()
      })
    }
  }
}

/**
 * Uploads one file with XMLHttpRequest, which alone tells its progress. Only a stall makes it give up.
 * @param {Granted["uploads"][0]} target
 * @param {File} file
 * @param {(share: number) => void} report
 */
function putFile({ url, fields }, file, report) {
  const body = new FormData()
  for (const [name, value] of Object.entries(fields)) body.append(name, value)
  body.append("file", file, "file")
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest()
    let stalled = 0
    /** @param {number} share */
    const advance = share => {
      clearTimeout(stalled)
      stalled = setTimeout(() => request.abort(), PATIENCE_MS)
      report(share)
    }
    request.upload.onprogress = ({ loaded, total }) => advance(loaded / total)
    request.onloadend = () => {
      clearTimeout(stalled)
      const { status } = request
      if (status === 204) resolve(null)
      else reject(fault(status >= 500 ? "UNAVAILABLE" : status ? "UPLOAD_EXPIRED" : "NETWORK"))
    }
    request.open("POST", url)
    request.send(body)
    advance(0)
  })
}
