// Counterfactuals as CSV, from the cells that Python wrote.

function csvLine(cells) {
  const quoted = (cell) => (/[",\r\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
  return `${cells.map(quoted).join()}\r\n`;
}

/** A row holds only the cells that differ from the `usual` ones, and names them by number. */
export function csvOf(rows, { header, usual, cells }) {
  const cellsOf = (row) =>
    Object.assign([...usual], Object.fromEntries(row.cells.map((n) => cells[n])));
  return [header, ...rows.map(cellsOf)].map(csvLine).join("");
}
