function showRoom(button) {
  const room = button.dataset.room;
  for (const other of button.parentElement.children) {
    other.setAttribute("aria-pressed", other === button);
  }
  for (const step of button.closest(".chat").querySelectorAll(".step")) {
    // What belongs to no room, such as time passing, concerns them all.
    const rooms = step.dataset.rooms;
    step.hidden = Boolean(room && rooms) && !rooms.split(" ").includes(room);
  }
}

async function copyTest(button) {
  const test = button.nextElementSibling;
  getSelection().selectAllChildren(test);
  try {
    await navigator.clipboard.writeText(test.textContent);
    button.textContent = "Copied";
  } catch {
    button.textContent = "Selected";
  }
}

document.addEventListener("click", ({ target }) => {
  if (target.matches(".rooms button")) showRoom(target);
  if (target.matches(".paste button")) copyTest(target);
});
