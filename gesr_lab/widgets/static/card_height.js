// A paused card grows to fit a tall formula. This keeps it from shrinking again until play resumes,
// so that the panels hold still while one scrubs or clicks.

function render({ el }) {
  el.style.cssText = "width: 100%; height: 0; margin: 0";
  let watched;
  const observer = new ResizeObserver(() => {
    const maths = el.closest(".gesr-card")?.querySelector(".gesr-maths");
    if (!maths) return;
    if (!watched) observer.observe((watched = maths));
    maths.style.setProperty("--tallest", `${maths.offsetHeight}px`);
  });
  observer.observe(el);
  return () => observer.disconnect();
}

export default { render };
