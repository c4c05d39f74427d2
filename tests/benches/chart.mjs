const [LABEL, PANEL, ROW, TOP] = [130, 230, 26, 34];

/** For each link, a bar of delay and a bar of hitches for each entrant, as SVG. */
export function chart(links, entrants) {
  const most = (figure) =>
    Math.max(
      ...entrants.flatMap(({ figures }) => figures.map((it) => it[figure])),
    );
  const text = (x, y, words, more = "") =>
    `<text x="${x.toFixed(0)}" y="${y}" ${more}>${words}</text>`;
  const block = TOP + entrants.length * ROW + 14;
  const measures = [
    ["delay", "Delay beyond the link", " ms", 0],
    ["hitches", "Frames with a hitch", "%", 1],
  ];
  const marks = measures.flatMap(([figure, title, unit, digits], band) => [
    text(8, band * block + 22, title, 'font-weight="bold"'),
    ...links.map((link, column) =>
      text(LABEL + 40 + column * PANEL, band * block + 22, link, 'fill="#555"'),
    ),
    ...entrants.flatMap(({ name, figures }, line) => {
      const y = band * block + TOP + line * ROW;
      return [
        text(8, y + 14, name),
        ...figures.map((it, column) => {
          const [x, width] = [
            LABEL + 40 + column * PANEL,
            Math.max(1, ((PANEL - 75) * it[figure]) / most(figure)),
          ];
          const bar = `<rect x="${x}" y="${y}" width="${width.toFixed(0)}" height="18" fill="${line === 0 ? "#12a66a" : "#9aa7bd"}"/>`;
          return (
            bar + text(x + width + 5, y + 14, it[figure].toFixed(digits) + unit)
          );
        }),
      ];
    }),
  ]);
  const size = `width="${LABEL + 40 + links.length * PANEL}" height="${2 * block}"`;
  return `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="sans-serif" font-size="13">\n<rect ${size} fill="#fff"/>\n${marks.join("\n")}\n</svg>\n`;
}
