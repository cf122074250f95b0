import { font } from "./theme";

const ruler = new OffscreenCanvas(1, 1).getContext("2d");
if (ruler) ruler.font = `500 12px ${font}`;

const fits = (text: string, width: number): boolean => (ruler?.measureText(text.trim()).width ?? 0) <= width;

/** Keeps as much of a text's two ends as fits. */
function shortened(text: string, width: number): string {
  if (fits(text, width)) return text;
  const letters = [...text];
  const ends = (count: number): string => `${letters.slice(0, count).join("")}…${letters.slice(-count).join("")}`;
  let count = 1;
  while (fits(ends(count + 1), width)) count++;
  return ends(count);
}

/** Breaks a chart's label at its spaces, or failing that after its hyphens and the like, to fit a width. */
export function wrapped(text: string, width: number, mostLines = 2): string {
  const words = text.split(/(?= )/).flatMap((word) => (fits(word, width) ? [word] : word.split(/(?<=[-+_/])/)));
  const lines = [""];
  for (const word of words) {
    const line = lines[lines.length - 1];
    if (line && !fits(line + word, width) && lines.length < mostLines) lines.push(word);
    else lines[lines.length - 1] += word;
  }
  return lines.map((line) => shortened(line.trim(), width)).join("\n");
}
