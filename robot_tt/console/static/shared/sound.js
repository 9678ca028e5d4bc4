// The tracks of a conversation as one stereo sound.

export const RATE = 16000;

/**
 * `pcm` holds each track in turn, and `heard` a flag for each. The first are `people`, who are spread from
 * left to right, so that a listener can tell who speaks.
 */
export function stereo(context, pcm, heard, people) {
  const length = pcm.length / heard.length;
  const buffer = context.createBuffer(2, length, RATE);
  const [left, right] = [buffer.getChannelData(0), buffer.getChannelData(1)];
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
