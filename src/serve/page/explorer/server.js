// Requests to the server.

/** Fires `busy` when the number of requests in progress changes, and `lost` when one gets no answer. */
export const traffic = Object.assign(new EventTarget(), { pending: 0 });

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }

  /** Whether the same request may well succeed later. */
  get isPassing() {
    return [0, 408, 429, 500, 502, 503, 504].includes(this.status);
  }
}

export async function request(path, options) {
  let response, answer;
  try {
    response = await fetch(path, options);
    answer = await response.json();
  } catch {
    throw new Refusal("The server did not answer.", response?.status >= 400 ? response.status : 0);
  }
  if (!response.ok) throw new Refusal(answer.error, response.status);
  return answer;
}

function countPending(change) {
  traffic.pending += change;
  traffic.dispatchEvent(new Event("busy"));
}

export async function ask(route, body, signal) {
  countPending(1);
  try {
    const answer = await request(`api/${route}`, { method: "POST", body: JSON.stringify(body), signal });
    signal?.throwIfAborted();
    return answer;
  } catch (error) {
    if (error.status === 0 && !signal?.aborted) traffic.dispatchEvent(new Event("lost"));
    throw error;
  } finally {
    countPending(-1);
  }
}
