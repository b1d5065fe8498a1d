// A model's tables, entry by entry.

/** Each entry as { variable, state, given, probability }. Of two states, the entry for 0 is left out. */
export function entriesOf({ mechanisms = [] }, wanted = () => true) {
  const counts = new Map(mechanisms.map(({ variable, states }) => [variable, states]));
  const tables = mechanisms.filter(({ variable }) => wanted(variable));
  return tables.flatMap(({ variable, parents = [], probabilities }) =>
    probabilities.flatMap((probability, index) => {
      const [[, state], ...given] = [variable, ...parents.toReversed()].map((name) => {
        const count = counts.get(name) ?? 2;
        const value = index % count; // the last variable varies fastest
        index = Math.floor(index / count);
        return [name, value];
      });
      const entry = { variable, state, given: Object.fromEntries(given.reverse()), probability };
      return state || counts.get(variable) > 2 ? [entry] : [];
    }),
  );
}

export function nameOf({ variable, state, given }) {
  const settings = Object.entries(given).map(([name, value]) => `${name}=${value}`);
  return `P(${variable}=${state}${settings.length ? ` | ${settings.join(", ")}` : ""})`;
}
