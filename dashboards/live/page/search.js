// Finds runs by words in any order, such as "apache rsa repeat 3".

const words = (text) =>
  text
    .toLowerCase()
    .split(/[\s,·=:]+/)
    .filter(Boolean)
    .map((word) => word.replace(/^0+(?=\d+$)/, ""));

function textOf(run) {
  const factors = Object.entries(run.cell ?? {}).flatMap(([name, value]) => [name, value]);
  const numbers = ["run", run.run, ...(run.repeat ? ["repeat", run.repeat, "attempt", run.attempt] : [])];
  const rest = [run.status, run.trace_lost ? "no trace" : "", run.block, run.reason];
  return ` ${words([run.name, ...factors, ...numbers, ...rest].join(" ")).join(" ")} `;
}

export function search(runs, query) {
  const wanted = words(query);
  if (!wanted.length) return runs;
  const keys = new Set(["run", "repeat", "attempt"]);
  for (const run of runs) {
    run.text ??= textOf(run);
    for (const name in run.cell) keys.add(name.toLowerCase());
  }
  const occurs = (phrase) => runs.some((run) => run.text.includes(phrase));
  const phrases = [];
  while (wanted.length) {
    const word = wanted.shift();
    // A number belongs to the name before it: "repeat 3" is neither repeat 30 nor run 3.
    if (keys.has(word) && /^\d+$/.test(wanted[0])) phrases.push(` ${word} ${wanted.shift()} `);
    // A whole word is taken as one, so that "http" leaves out "http2".
    else phrases.push(occurs(` ${word} `) ? ` ${word} ` : word);
  }
  return runs.filter((run) => phrases.every((phrase) => run.text.includes(phrase)));
}
