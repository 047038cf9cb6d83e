// The simulator. A run holds every signal at every tick so far, and a cursor: the tick that the page shows.
//
// `ticks[t]` is time t: the inputs at t, each registered neuron as it decided earlier, and each unregistered
// neuron settled on those. Weights are BigInts, so every count is exact.

const MOST_TICKS = 10000;

class Run {
  constructor(design) {
    this.design = design;
    this.inputCount = design.names.length - design.neurons.length;
    this.neurons = new Map(design.neurons.map((neuron, at) => [this.inputCount + at, {
      ...neuron,
      threshold: BigInt(neuron.threshold),
      weights: neuron.weights.map(([source, weight]) => [source, BigInt(weight)]),
    }]));
    // What a pipeline holds at first: inputs and registers of 0, with the unregistered neurons settled on them.
    this.beforeStart = this.settled(new Uint8Array(design.names.length));
    this.views = [];
    this.picked = design.outputs[0].signals[0];
    this.reset();
  }

  get now() { return this.ticks[this.cursor]; }
  get lastTick() { return this.ticks.length - 1; }

  // The number of the sample that is on the inputs at a tick, and the tick that has a sample's answer.
  sampleAt(tick) { return Math.floor(tick / this.design.interval); }
  answerTick(sample) { return sample * this.design.interval + this.design.latency; }

  // Count, compare, inhibit.
  decide(signal, values) {
    const { threshold, weights, inhibitors } = this.neurons.get(signal);
    let count = 0n;
    for (const [source, weight] of weights) if (values[source]) count += weight;
    const vetoes = inhibitors.filter(source => values[source]);
    return { count, vetoes, fires: Number(count >= threshold && !vetoes.length) };
  }

  // Add one tick. Past the last sample, the inputs stay as they are.
  grow() {
    const tick = this.ticks.length, values = new Uint8Array(this.design.names.length);
    const sample = this.sampleAt(tick);
    this.samples[sample] ??= this.samples[sample - 1];
    values.set(this.samples[sample]);
    // A registered neuron decides on the values of `stages` ticks ago.
    for (const [signal, neuron] of this.neurons) {
      const seen = this.ticks[tick - neuron.stages] ?? this.beforeStart;
      if (neuron.registered) values[signal] = tick ? this.decide(signal, seen).fires : neuron.init;
    }
    this.ticks.push(this.settled(values));
  }

  // Evaluate the unregistered neurons, in topological order.
  settled(values) {
    for (const signal of this.design.settlingOrder) values[signal] = this.decide(signal, values).fires;
    return values;
  }

  growTo(tick) {
    while (this.lastTick < Math.min(tick, MOST_TICKS)) this.grow();
  }

  goTo(tick) {
    this.growTo(tick);
    this.cursor = Math.max(0, Math.min(tick, this.lastTick));
    this.show();
  }

  // Start again with these samples, and run until `lastTick`.
  load(samples, lastTick, cursor) {
    this.samples = samples.map(sample => Uint8Array.from(sample));
    this.ticks = [];
    this.growTo(lastTick);
    this.goTo(cursor);
  }

  reset() { this.load([new Uint8Array(this.inputCount)], 0, 0); }

  // Give inputs new values in the sample at the cursor. What came after it is forgotten.
  setInputs(signals, bits) {
    const current = this.sampleAt(this.cursor), sample = this.samples[current].slice();
    signals.forEach((signal, at) => { sample[signal] = bits[at]; });
    this.samples.splice(current, Infinity, sample);
    this.ticks.length = current * this.design.interval;
    this.goTo(this.cursor);
  }

  toggle(signal) { this.setInputs([signal], [1 - this.now[signal]]); }

  pick(signal) {
    this.picked = signal;
    this.show();
  }

  // `view` is a function that draws some part of the run. It is called after every change.
  watch(view) { this.views.push(view); }
  show() { for (const view of this.views) view(); }
}
