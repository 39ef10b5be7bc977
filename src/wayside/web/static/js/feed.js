// The socket that brings reads as they are stored. It reconnects for as long as the page is open.

const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 5000;

/** `onUpdate(update, isFirst)`: a connection's first update repeats the latest reads.
 * Returns a function that replaces a connection which may have died in silence. */
export function follow(purpose, onUpdate, onConnection) {
  const address = new URL("/api/v1/live", location.href.replace(/^http/, "ws"));
  if (purpose) address.searchParams.set("purpose", purpose);
  let retryMs = FIRST_RETRY_MS;
  let socket;
  let timer;

  function connect() {
    let isFirst = true;
    socket = new WebSocket(address);
    socket.onclose = retry;
    socket.onmessage = ({ data }) => {
      if (isFirst) onConnection(true);
      retryMs = FIRST_RETRY_MS;
      onUpdate(JSON.parse(data), isFirst);
      isFirst = false;
    };
  }

  function retry() {
    socket.onclose = socket.onmessage = null;
    socket.close();
    onConnection(false);
    clearTimeout(timer);
    timer = setTimeout(connect, retryMs);
    retryMs = Math.min(2 * retryMs, LONGEST_RETRY_MS);
  }

  connect();
  return retry;
}
