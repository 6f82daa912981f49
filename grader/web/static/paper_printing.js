// Fetches an exam's papers a few at a time, and cuts each into pages of a fixed size.
//
// Left to itself, a browser can neither number each paper's pages nor start it on a new sheet when
// printing on both sides. Both need the count of its pages, so the pages are made here.
"use strict";

(() => {
  const form = document.querySelector("#printing");
  const pile = document.querySelector("#pile");
  const status = form.querySelector("[role=status]");
  const alert = form.querySelector("[role=alert]");
  const progress = form.querySelector("progress");
  const codes = JSON.parse(form.dataset.codes);
  const size = Number(form.dataset.batch);
  const sum = (blocks) => blocks.reduce((total, block) => total + block.height, 0);

  // Blocks: a paragraph, a row of givens, a row of steps. No page break falls inside one.

  // A container's children, line by line, each line in a copy of the container.
  function lines(container) {
    const rows = [];
    let foot = -Infinity;
    for (const child of container.children) {
      const { top, bottom } = child.getBoundingClientRect();
      if (top >= foot - 1) rows.push([]);
      rows.at(-1).push(child);
      foot = Math.max(foot, bottom);
    }
    return () =>
      rows.map((row) => {
        const copy = container.cloneNode();
        copy.append(...row);
        return copy;
      });
  }

  function wrap(part) {
    const block = document.createElement("div");
    block.className = "block";
    part.replaceWith(block);
    block.append(part);
  }

  // Each stage is done for all papers at once, since every measurement after a change costs a layout.
  function makeBlocks(papers) {
    const all = (selector) => papers.flatMap((paper) => [...paper.querySelectorAll(selector)]);
    for (const problem of all(".problem")) problem.replaceWith(...problem.children);
    all("section > *").forEach(wrap);
    const containers = all(".block > :is(.statement, .formulas, .givens, .all-to-fill)");
    const cuts = containers.map(lines);
    containers.forEach((container, place) => {
      const parts = cuts[place]();
      container.parentElement.replaceWith(...parts);
      parts.forEach(wrap);
    });
  }

  // A block that is too large for a page is shrunk, and never cut.
  function measure(node, room) {
    const { height } = node.getBoundingClientRect();
    const scale = Math.min(1, node.clientWidth / node.scrollWidth, (0.9 * room) / height);
    const leads = node.firstElementChild.matches(".leads, .eyebrow");
    return { node, scale, leads, height: height * scale };
  }

  // Pages

  // A problem starts a new page unless it all fits, which keeps its numbers near its boxes.
  function deal(sections, room) {
    const pages = [[]];
    const fits = (blocks) => sum(pages.at(-1)) + sum(blocks) <= room || !pages.at(-1).length;
    sections.forEach((blocks, place) => {
      const followsCover = place === 1;
      if (!followsCover && !fits(blocks)) pages.push([]);
      let together = [];
      for (const block of blocks) {
        together.push(block);
        if (block.leads && block !== blocks.at(-1)) continue;
        if (!fits(together)) pages.push([]);
        pages.at(-1).push(...together);
        together = [];
      }
    });
    return pages;
  }

  const blankLeaf = (paper) => paper.querySelector("template").content.firstElementChild.cloneNode(true);

  function bind(paper, pages) {
    const sides = pages.length % 2 ? [...pages, []] : pages;
    const leaves = sides.map((blocks, place) => {
      const leaf = blankLeaf(paper);
      const folio = leaf.querySelector(".folio");
      const isFiller = place === pages.length;
      const said = folio.dataset.said.replace("{number}", place + 1).replace("{count}", pages.length);
      folio.textContent = isFiller ? "" : said;
      leaf.classList.toggle("filler", isFiller);
      for (const { node, scale } of blocks) {
        if (scale < 1) Object.assign(node.style, { zoom: scale, width: "180mm" });
        leaf.querySelector(".leaf-body").append(node);
      }
      return leaf;
    });
    paper.replaceChildren(...leaves);
    paper.classList.add("bound");
  }

  function paginate(papers) {
    makeBlocks(papers);
    const sample = papers[0].appendChild(blankLeaf(papers[0]));
    const room = parseFloat(getComputedStyle(sample.querySelector(".leaf-body")).height);
    const blocksOf = (section) => [...section.children].map((node) => measure(node, room));
    const measured = papers.map((paper) => [...paper.querySelectorAll(":scope > section")].map(blocksOf));
    papers.forEach((paper, place) => bind(paper, deal(measured[place], room)));
  }

  // Fetching

  async function fetchBatch(batch) {
    const body = new URLSearchParams(new FormData(form));
    body.delete("form_id"); // Preparing a paper is safe to repeat, so no reply needs to be stored.
    batch.forEach((code) => body.append("code", code));
    const reply = await fetch(form.action, { method: "POST", body });
    const wait = Number(reply.headers.get("Retry-After"));
    if (reply.status === 429 && wait) {
      await new Promise((resume) => setTimeout(resume, wait * 1000));
      return fetchBatch(batch);
    }
    const page = new DOMParser().parseFromString(await reply.text(), "text/html");
    const papers = [...page.querySelectorAll("article[data-code]")];
    if (papers.length !== batch.length) throw new Error(page.querySelector("main p")?.textContent ?? "");
    return papers;
  }

  async function add(papers) {
    pile.append(...papers);
    try {
      const pictures = papers.flatMap((paper) => [...paper.querySelectorAll("img")]);
      for (const picture of pictures) picture.loading = "eager";
      await Promise.all(pictures.map((picture) => picture.decode()));
    } catch (error) {
      papers.forEach((paper) => paper.remove());
      throw error;
    }
    if (papers[0].matches(".paper")) paginate(papers);
  }

  function report(done) {
    progress.value = done;
    status.textContent = status.dataset.said.replace("{}", done);
  }

  async function prepare() {
    alert.hidden = true;
    const from = (start) => fetchBatch(codes.slice(start, start + size));
    try {
      let coming = from(progress.value);
      for (let start = progress.value; start < codes.length; start += size) {
        const papers = await coming;
        if (start + size < codes.length) coming = from(start + size);
        await add(papers);
        report(start + papers.length);
      }
    } catch (error) {
      alert.querySelector(".cause").textContent = error.message;
      alert.hidden = false;
      return;
    }
    pile.classList.add("ready");
    document.querySelector("#unready").remove();
    form.elements.print.disabled = false;
    form.elements.print.focus();
  }

  const showFillers = () => pile.classList.toggle("duplex", Boolean(form.elements.duplex?.checked));
  form.addEventListener("change", showFillers);
  form.elements.retry.addEventListener("click", prepare);
  form.elements.print.addEventListener("click", () => window.print());
  showFillers();
  report(0);
  prepare();
})();
