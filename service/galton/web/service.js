// Talking to the service.

export class Refused extends Error {
  constructor(problem) {
    super(problem.detail);
    this.problem = problem;
  }
}

export async function get(path) {
  return (await fetch(path)).json();
}

export async function post(path, request, { key, signal }) {
  const { data, ...rest } = request;
  const headers = key ? { authorization: `Bearer ${key}` } : {};
  let body = JSON.stringify(rest);
  if (data === undefined) {
    headers["content-type"] = "application/json";
  } else {
    const form = new FormData();
    form.append("request", body);
    form.append("data", new Blob([data]), "data");
    body = form;
  }
  const reply = await fetch(`.${path}`, { method: "POST", headers, body, signal });
  if (!reply.ok) throw new Refused(await reply.json());
  return reply;
}

/** Yields `[name, data]` for each server-sent event. EventSource cannot POST. */
export async function* events(reply) {
  const reader = reply.body.pipeThrough(new TextDecoderStream()).getReader();
  let line = "";
  let name;
  for (let chunk; !(chunk = await reader.read()).done; ) {
    const [rest, ...later] = chunk.value.split("\n");
    line += rest;
    for (const next of later) {
      if (line.startsWith("event: ")) name = line.slice(7);
      if (line.startsWith("data: ")) yield [name, JSON.parse(line.slice(6))];
      line = next;
    }
  }
}

export function asCurl(path, request, needsKey) {
  const quote = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  const { data, ...rest } = request;
  const start = [`curl ${quote(new URL(`.${path}`, location).href)}`];
  if (needsKey) start.push('-H "Authorization: Bearer $GALTON_KEY"');
  if (data === undefined) return [...start, `--json ${quote(JSON.stringify(rest))}`].join(" \\\n  ");
  start.push(`--form-string ${quote(`request=${JSON.stringify(rest)}`)}`);
  if (data instanceof File) return [...start, `-F ${quote(`data=@${JSON.stringify(data.name)}`)}`].join(" \\\n  ");
  return `printf %s ${quote(data)} |\n${[...start, "-F data=@-"].join(" \\\n  ")}`;
}
