// The tracks of a conversation as one stereo sound.

export const RATE = 16000;

/**
 * `pcm` holds `length` samples of each person in turn, then of the robot. `heard` has a flag for each track.
 * People are spread from left to right, so that a listener can tell who speaks.
 */
export function stereo(context, pcm, length, heard) {
  const buffer = context.createBuffer(2, length, RATE);
  const [left, right] = [buffer.getChannelData(0), buffer.getChannelData(1)];
  const people = heard.length - 1;
  heard.forEach((on, track) => {
    if (!on) return;
    const place = people > 1 && track < people ? 0.25 + (0.5 * track) / (people - 1) : 0.5;
    const [toLeft, toRight] = [Math.cos, Math.sin].map((law) => law((place * Math.PI) / 2) / 32768);
    for (let i = 0; i < length; i++) {
      left[i] += pcm[track * length + i] * toLeft;
      right[i] += pcm[track * length + i] * toRight;
    }
  });
  return buffer;
}
