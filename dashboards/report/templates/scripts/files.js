// Making elements, and saving files. Users' text only ever becomes a text node or an attribute's value.

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false && value !== undefined) node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function unpacked(gzipUrl) {
  const text = atob(gzipUrl.slice(gzipUrl.indexOf(",") + 1));
  const bytes = new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
}

function save(name, content) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function csvText(rows) {
  const entry = (value) => {
    const text = String(value ?? "");
    const formula = typeof value === "string" && /^[=+\-@\t\r]/.test(text) && !/^[-+]?\d+(\.\d+)?$/.test(text);
    const safe = formula ? `'${text}` : text;
    return /[",\r\n]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
  };
  return rows.map((row) => `${row.map(entry).join(",")}\n`).join("");
}

const shellWord = (text) => (/^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);
const command = (...words) => ["gatewatt", ...words.flat(Infinity)].map(shellWord).join(" ");

for (const link of document.querySelectorAll(".plot a:not([href])")) link.href = link.closest(".plot").querySelector("img").src;

document.addEventListener("click", async (event) => {
  const link = event.target.closest('a[download$=".gz"]');
  if (!link) return;
  event.preventDefault();
  save(link.download.slice(0, -".gz".length), await unpacked(link.getAttribute("href")).blob());
});
