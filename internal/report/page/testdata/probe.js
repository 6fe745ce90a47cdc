// Uses a page as a reader would, and adds what it saw to the page for browser_test.go.
const seen = { errors: [] };
addEventListener("error", (e) => seen.errors.push(e.message));
addEventListener("securitypolicyviolation", (e) => seen.errors.push(e.blockedURI));
addEventListener("load", async () => {
	const all = (selector) => [...document.querySelectorAll(selector)];
	const settle = () => new Promise((resolve) => setTimeout(resolve, 100));
	const plots = async () => {
		await settle();
		return all(".chart").map(({ dataset, plot }) => {
			const pixels = plot.ctx.getImageData(0, 0, plot.ctx.canvas.width, plot.ctx.canvas.height).data;
			let ink = 0;
			for (let i = 0; i < pixels.length; i += 4) if (pixels[i + 3] > 128 && Math.abs(pixels[i] - pixels[i + 2]) > 50) ink++;
			return { name: dataset.chart + dataset.log, x: [plot.scales.x.min, plot.scales.x.max], y: [plot.scales.y.min, plot.scales.y.max], ink };
		});
	};
	const layout = () => {
		const [a, b] = all("#heap .card").map((card) => card.getBoundingClientRect());
		return { sideBySide: a.top === b.top, overflows: all("main, .card").filter((e) => e.scrollWidth > e.clientWidth).map((e) => e.textContent.slice(0, 80)).join() };
	};
	const mouse = (type, share) => {
		const over = all("#heap .u-over")[1];
		const box = over.getBoundingClientRect();
		over.dispatchEvent(new MouseEvent(type, { bubbles: true, clientX: box.left + share * box.width, clientY: box.top + 50, movementX: 1 }));
	};
	try {
		seen.names = all(".name bdi").map((e) => e.textContent);
		seen.causes = all(".cause th").map((e) => e.textContent);
		seen.planted = all(".planted").length;
		seen.shared = await plots();
		seen.wide = layout();
		mouse("mouseenter", 0.6);
		mouse("mousemove", 0.6);
		await settle();
		seen.hovered = all("#heap .u-legend")[1].textContent;
		mouse("mousedown", 0.6);
		mouse("mousemove", 0.8);
		mouse("mouseup", 0.8);
		seen.zoomed = await plots();
		document.getElementById("reset").click();
		seen.reset = await plots();
		document.getElementById("shared").click();
		seen.own = await plots();
		document.body.style.width = "340px";
		await settle();
		seen.narrow = layout();
		seen.requests = performance.getEntriesByType("resource").length;
	} catch (e) {
		seen.errors.push(String(e.stack));
	}
	document.body.append(Object.assign(document.createElement("output"), { id: "observed", textContent: JSON.stringify(seen) }));
});
