// The banner that shows while any way of reaching the server is down.

const down = new Set();

export function reportConnection(channel, isUp) {
  if (isUp) down.delete(channel);
  else down.add(channel);
  document.getElementById("offline").hidden = down.size === 0;
}
