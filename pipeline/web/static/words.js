// Values as people read them. Times arrive in the chosen zone, so they are only cut up.

export const clock = (time) => time.slice(11, 19);
export const secondsBetween = (start, end) => (Date.parse(end) - Date.parse(start)) / 1000;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const describe = (vehicle) => capital([vehicle.colour, vehicle.vehicle_class].filter(Boolean).join(" "));
export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

const DAY = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short", year: "numeric", timeZone: "UTC" });
export const day = (time) => DAY.format(new Date(time.slice(0, 10)));

export const moment = (time) => `${day(time)}, ${clock(time)}`;

/** Either end may be open. */
export function period(start, end) {
  if (!start || !end) return start ? `From ${moment(start)}` : `Until ${moment(end)}`;
  return `${moment(start)} to ${day(end) === day(start) ? clock(end) : moment(end)}`;
}

/** An id as it is typed, or copied from a card. */
export function vehicleId(typed) {
  const id = typed.match(/^\s*(?:vehicle)?[\s#]*(\d+)\s*$/i)?.[1];
  if (!id) throw new Error(`a vehicle's id is the number on its card, such as 3 or #3, and not “${typed}”`);
  return id;
}

export function duration(seconds) {
  if (seconds == null) return null;
  if (Math.abs(seconds) < 100) return `${seconds.toFixed(1)} s`;
  const sign = seconds < 0 ? "-" : "";
  const whole = Math.round(Math.abs(seconds));
  const minutes = Math.floor(whole / 60);
  if (minutes < 60) return `${sign}${minutes} min ${whole % 60} s`;
  return `${sign}${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export function percent(share) {
  if (share == null) return null;
  if (share > 0 && share < 0.005) return "<1%";
  return share >= 0.995 && share < 1 ? ">99%" : `${Math.round(100 * share)}%`;
}
