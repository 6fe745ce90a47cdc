// Draws the charts. The only text here from a log is the names of phases, which go on a canvas.
"use strict";
(() => {
	const logs = JSON.parse(document.getElementById("data").textContent);
	const shared = document.getElementById("shared");
	const reset = document.getElementById("reset");
	const kinds = ["Young", "Mixed", "Full", "Initial mark", "Remark", "Cleanup", "Other", "Relocation", "Degenerated"];
	const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue("--" + name).trim();
	const digits = new Intl.NumberFormat("en", { maximumSignificantDigits: 4 });
	const precise = new Intl.NumberFormat("en", { maximumFractionDigits: 6 });
	const present = (values) => values.some((v) => v !== null);

	function line(label, values, tint, more) {
		return { label, values, stroke: colour(tint), width: values.length > 1000 ? 1 : 1.5, spanGaps: true, points: { show: false }, tint, ...more };
	}

	function marked(series) {
		return { ...series, points: { show: series.values.filter((v) => v !== null).length <= 150, size: 5, width: 0, fill: series.stroke } };
	}

	function dots(label, values, tint) {
		const count = values.filter((v) => v !== null).length;
		const size = count > 1000 ? 3.5 : count > 200 ? 5 : 7;
		return line(label, values, tint, { paths: () => null, points: { show: true, size, width: 0, fill: colour(tint) } });
	}

	function steps(label, values, tint) {
		return line(label, values, tint, { paths: uPlot.paths.stepped({ align: -1 }), spanGaps: false, fill: colour(tint) + "22" });
	}

	// Each chart gives its places along the axis, and its series.
	const charts = {
		heap(log) {
			const series = [
				line("Committed", log.capacity, "capacity", { dash: [5, 4], width: 1, paths: uPlot.paths.stepped({ align: 1 }) }),
				marked(line("Before", log.before, "before")),
				marked(line(log.merged ? "Most after" : "After", log.mostAfter, "after")),
			];
			if (log.merged) series.push(line("Least after", log.leastAfter, "kind1"));
			series.push(dots("After full", log.afterFull, "kind2"));
			return { at: log.at, series, unit: "MB", height: 280 };
		},
		pauses(log) {
			const series = kinds.flatMap((kind, i) => (log.pauses[kind] ? [dots(kind, log.pauses[kind], "kind" + i)] : []));
			return { at: log.at, series, unit: "ms", height: 280, logarithmic: true };
		},
		spaces(log) {
			const series = [line("Young before", log.young, "before"), line("Young after", log.survivors, "kind1"), line("Old after", log.old, "kind4")];
			return { at: log.at, series: series.map(marked), unit: "MB", height: 220 };
		},
		metaspace(log) {
			return { at: log.at, series: [marked(line("In use", log.metaspace, "kind3"))], unit: "MB", height: 150 };
		},
		waits(log) {
			const [stops, stalls, pacing, , reaching] = log.waits;
			const series = [dots("Stopped", stops, "kind2"), dots("Reaching the safepoint", reaching, "kind0"), dots("Stall", stalls, "kind4"), dots("Pacing in a cycle", pacing, "kind3")];
			return { at: log.waitsAt, series, unit: "ms", height: 240, logarithmic: true };
		},
		phases(log) {
			return { at: [0, log.span], series: [line("", [0, 0], "rule")], unit: "", height: 50 + 30 * log.lanes.length, lanes: log.lanes };
		},
		rates(log) {
			const series = [steps("Allocation", log.allocation, "kind0"), steps("Promotion", log.promotion, "kind4")];
			return { at: log.windows, series, unit: "MB/s", height: 220, stepped: true };
		},
		share(log) {
			return { at: log.windows, series: [steps("Paused", log.paused, "kind3")], unit: "%", height: 180, stepped: true };
		},
	};

	function extent(views) {
		let [least, most] = [Infinity, 0];
		for (const v of views.flatMap((view) => view.series.flatMap((s) => s.values))) {
			if (v !== null) [least, most] = [Math.min(least, v), Math.max(most, v)];
		}
		if (!views[0].logarithmic) return [0, views[0].unit === "%" ? Math.min(100, most * 1.1) || 1 : most * 1.08 || 1];
		return [10 ** Math.floor(Math.log10(least / 1.1)), 10 ** Math.ceil(Math.log10(most * 1.1))];
	}

	function timeUnit(span) {
		return span > 3 * 3600 ? [3600, "h"] : span > 600 ? [60, "min"] : [1, "s"];
	}

	function drawRestarts(plot, restarts) {
		const { ctx, bbox } = plot;
		ctx.save();
		ctx.strokeStyle = colour("warning");
		ctx.lineWidth = devicePixelRatio;
		ctx.setLineDash([4 * devicePixelRatio, 3 * devicePixelRatio]);
		for (const x of restarts.map((at) => plot.valToPos(at, "x", true))) {
			if (x < bbox.left || x > bbox.left + bbox.width) continue;
			ctx.beginPath();
			ctx.moveTo(x, bbox.top);
			ctx.lineTo(x, bbox.top + bbox.height);
			ctx.stroke();
		}
		ctx.restore();
	}

	function drawLanes(plot, lanes, scale) {
		const { ctx, bbox } = plot;
		const [height, dot] = [bbox.height / lanes.length, devicePixelRatio];
		ctx.save();
		ctx.beginPath();
		ctx.rect(bbox.left, bbox.top, bbox.width, bbox.height);
		ctx.clip();
		Object.assign(ctx, { font: `${12 * dot}px system-ui, sans-serif`, textAlign: "left", textBaseline: "top" });
		lanes.forEach(({ name, bars }, i) => {
			const top = bbox.top + i * height;
			ctx.fillStyle = colour("rule");
			ctx.fillRect(bbox.left, top, bbox.width, dot);
			ctx.fillStyle = colour("muted");
			ctx.fillText(name, bbox.left + 4 * dot, top + 4 * dot);
			ctx.fillStyle = colour("kind1");
			for (let b = 0; b < bars.length; b += 2) {
				const [from, to] = [bars[b], bars[b + 1]].map((at) => plot.valToPos(at / scale, "x", true));
				ctx.fillRect(from, top + 17 * dot, Math.max(to - from, dot), height - 20 * dot);
			}
		});
		ctx.restore();
	}

	// date gives a place as "2027-01-02 15:04:05.000", in the log's own time zone.
	function date(log, at) {
		const [mark, seconds] = log.calendar.findLast(([mark]) => mark <= at) ?? log.calendar[0];
		return new Date(Math.round((seconds + at - mark) * 1000)).toISOString().slice(0, -1).replace("T", " ");
	}

	// clock is as much of the date as tells ticks apart that are step seconds from each other.
	function clock(log, at, step) {
		return date(log, at).slice(...(step >= 3600 ? [5, 16] : step >= 1 ? [11, 19] : [11]));
	}

	let views = [];
	const together = (a, b) => a.log === b.log || (shared?.checked && a.log.timed === b.log.timed);

	function zoom(view, from, to) {
		for (const other of views.filter((other) => together(view, other))) {
			other.plot.setScale("x", { min: (from * view.scale) / other.scale, max: (to * view.scale) / other.scale });
		}
		reset.disabled = false;
	}

	function unzoom() {
		for (const view of views) view.plot.setScale("x", { min: view.whole[0], max: view.whole[1] });
		reset.disabled = true;
	}

	function draw(view) {
		const { log, box } = view;
		const span = Math.max(...views.filter((other) => together(view, other)).map((other) => other.log.span)) || 1;
		const [scale, unit] = log.timed ? timeUnit(span) : [1, ""];
		const range = extent(views.filter((other) => other.name === view.name && (other === view || shared?.checked)));
		const axis = { stroke: colour("muted"), font: "12px system-ui, sans-serif", grid: { stroke: colour("rule"), width: 1 }, ticks: { show: false } };
		const place = (v) => (log.calendar ? date(log, v * scale) : log.timed ? `${precise.format(Math.round(v * scale * 1000) / 1000)} s` : `pause ${precise.format(v)}`);
		const tick = (v) => (view.unit === "%" ? `${precise.format(v)}%` : `${precise.format(v)} ${view.unit}`);
		Object.assign(view, { scale, whole: [(-0.01 * span) / scale, (1.01 * span) / scale] });

		const options = {
			width: box.clientWidth,
			height: view.height,
			padding: [10, log.calendar ? 36 : 14, 0, 0],
			scales: { x: { time: false, min: view.whole[0], max: view.whole[1], range: (_, min, max) => [min, max] }, y: { distr: view.logarithmic ? 3 : 1, range } },
			axes: [
				{
					...axis, size: log.calendar ? 42 : 26, space: log.calendar ? 100 : 70,
					...(log.timed ? {} : { incrs: [0, 1, 2, 3, 4, 5, 6, 7, 8].flatMap((p) => [1, 2, 5].map((m) => m * 10 ** p)) }),
					values: (_plot, ticks, _axis, _space, step) => ticks.map((v) => {
						const label = log.timed ? `${precise.format(Math.abs(v))} ${unit}` : `#${precise.format(Math.abs(v))}`;
						return log.calendar ? `${label}\n${clock(log, v * scale, step * scale)}` : label;
					}),
				},
				{
					...axis, size: 84,
					...(view.logarithmic ? { splits: () => decades(...range), filter: (_, ticks) => ticks } : {}),
					...(view.lanes ? { splits: () => [] } : {}),
					values: (_, ticks) => ticks.map(tick),
				},
			],
			legend: { show: !view.lanes, markers: { width: 0, fill: (_, i) => (i ? colour(view.series[i - 1].tint) : "") } },
			cursor: {
				y: false,
				drag: { setScale: false },
				bind: { dblclick: () => unzoom },
				// A step's value is stored at its end.
				...(view.stepped ? { dataIdx: (plot, _, i, at) => (plot.data[0][i] < at && i + 1 < plot.data[0].length ? i + 1 : i) } : {}),
			},
			series: [
				{ label: "", value: (_, v) => (v === null ? "" : place(v)) },
				...view.series.map(({ values, tint, ...s }) => ({ ...s, value: (_, v) => (v === null ? "" : `${digits.format(v)} ${view.unit}`) })),
			],
			hooks: {
				draw: [(plot) => drawRestarts(plot, log.restarts.map((at) => at / scale)), (plot) => view.lanes && drawLanes(plot, view.lanes, scale)],
				setSelect: [(plot) => {
					const { left, width } = plot.select;
					if (width < 4) return;
					zoom(view, plot.posToVal(left, "x"), plot.posToVal(left + width, "x"));
					plot.setSelect({ width: 0, height: 0 }, false);
				}],
			},
		};
		view.plot = new uPlot(options, [view.at.map((at) => at / scale), ...view.series.map((s) => s.values)], box);
		box.plot = view.plot;
	}

	function decades(least, most) {
		const ticks = [];
		for (let power = Math.round(Math.log10(least)); power <= Math.round(Math.log10(most)); power++) ticks.push(10 ** power);
		return ticks;
	}

	function drawAll() {
		for (const view of views) view.plot.destroy();
		views = [...document.querySelectorAll(".chart")].map((box) => {
			const [name, log] = [box.dataset.chart, logs[box.dataset.log]];
			const view = { box, name, log, ...charts[name](log) };
			view.series = view.series.filter((s) => present(s.values));
			return view;
		});
		views.forEach(draw);
		reset.disabled = true;
	}

	drawAll();
	reset.addEventListener("click", unzoom);
	shared?.addEventListener("change", drawAll);
	matchMedia("screen and (prefers-color-scheme: dark)").addEventListener("change", drawAll);
	function fit() {
		for (const { plot, box, height } of views) {
			if (plot.width !== box.clientWidth) plot.setSize({ width: box.clientWidth, height });
		}
	}
	// Deferred, because a new width changes the height of the legends, and so of what is observed.
	new ResizeObserver(() => setTimeout(fit)).observe(document.querySelector("main"));
})();
