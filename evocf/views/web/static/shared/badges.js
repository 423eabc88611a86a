// Finds room for the labels of single points, as evocf/views/plots/badges.py does. All is in pixels.

const RING = [11, 11]; // half a width and half a height, as every `size` here
const CLASH = 1000; // covering a label or a ring is worse than covering any number of points
const OFFSETS = [28, 44, 62, 84].flatMap((reach) =>
  Array.from({ length: 12 }, (_, turn) => {
    const angle = (Math.PI * (turn + 2)) / 6;
    return [reach * Math.cos(angle), -reach * Math.sin(angle)];
  }),
);

const areClose = (a, b, reach) => reach.every((most, side) => Math.abs(a[side] - b[side]) < most);
const plus = (a, b) => [a[0] + b[0], a[1] + b[1]];

/** Each of the `labels`' offset from its point: inside the `room`, and clear of all else. */
export function offsetsOf(labels, fixed, marks, room) {
  const taken = [...labels.map(({ at }) => ({ at, size: RING })), ...fixed];
  return labels.map(({ at, size }) => {
    const costs = OFFSETS.map((offset) => {
      const centre = plus(at, offset);
      const isOutside = centre.some((c, side) => c < size[side] || c > room[side] - size[side]);
      const clashes = taken.filter((each) => areClose(centre, each.at, plus(size, each.size)));
      const covered = marks.filter((mark) => areClose(centre, mark, plus(size, [3, 3])));
      return CLASH * (isOutside + clashes.length) + 3 * covered.length + Math.hypot(...offset) / 10;
    });
    const offset = OFFSETS[costs.indexOf(Math.min(...costs))];
    taken.push({ at: plus(at, offset), size });
    return offset;
  });
}
