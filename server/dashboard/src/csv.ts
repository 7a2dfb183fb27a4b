type Cell = string | number | bigint | undefined;

// A spreadsheet runs a cell that starts like a formula, even a quoted one.
function quote(cell: Cell): string {
  if (typeof cell !== "string") return cell?.toString() ?? "";
  const inert = /^(\s*[=+\-@]|[\t\r\n])/.test(cell) ? `'${cell}` : cell;
  return `"${inert.replaceAll('"', '""')}"`;
}

export function downloadCsv(name: string, rows: Cell[][]) {
  const text = rows.map((row) => `${row.map(quote).join(",")}\r\n`).join("");
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
