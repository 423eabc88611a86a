// Talks to the server, whose answer to a request is a stream of JSON lines.

const STOPPED =
  `The server has stopped. Start it again as before, with --port ${location.port} (in Python, ` +
  `port=${location.port}), and open its new address in this tab. All that you typed comes along.`;
const RESTARTED =
  "The server was started again. Open its new address in this tab, and your question comes along.";
const FORBIDDEN = 403; // since each start has a token of its own

/** `marked` says what is wrong, by the name of the field. Each of the `lifts` mends the first. */
export class RequestError extends Error {
  constructor(message, marked = {}, lifts = []) {
    super(message);
    Object.assign(this, { marked, lifts });
  }

  get isServerGone() {
    return [STOPPED, RESTARTED].includes(this.message);
  }
}

async function* linesOf(path, fields, signal) {
  try {
    const response = await fetch(path, { method: "POST", body: JSON.stringify(fields), signal });
    if (response.status === FORBIDDEN) throw new RequestError(RESTARTED);
    if (!response.ok) throw new RequestError(await response.text());
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    let rest = "";
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      const lines = chunk.value.split("\n");
      lines[0] = rest + lines[0];
      rest = lines.pop();
      yield* lines;
    }
  } catch (error) {
    throw error instanceof RequestError ? error : new RequestError(STOPPED);
  }
}

/** One request at a time. A new one hangs up on the last, whose late messages are never seen. */
export class Channel {
  #current = new AbortController();
  #last;

  /** `onEnd` gets a `RequestError`, or null if all went well. */
  constructor(path, onEnd) {
    Object.assign(this, { path, onEnd });
  }

  cancel() {
    this.#current.abort();
  }

  askAgain() {
    this.ask(...this.#last);
  }

  async ask(fields, onMessage) {
    this.#last = [fields, onMessage];
    this.cancel();
    this.#current = new AbortController();
    const { signal } = this.#current;
    try {
      for await (const line of linesOf(this.path, fields, signal)) {
        if (signal.aborted) return;
        const message = JSON.parse(line);
        if (message.error) throw new RequestError(message.error, message.marked, message.lifts);
        onMessage(message);
      }
      if (!signal.aborted) this.onEnd(null);
    } catch (error) {
      if (!(error instanceof RequestError)) throw error;
      if (!signal.aborted) this.onEnd(error);
    }
  }
}
