/** Opens the page's match, and plays it. */

import { byId } from "./dom.js";
import { fail, PageError } from "./notice.js";
import { load } from "./parcels.js";
import { Player, sizeOf } from "./player.js";
import { SceneScreen } from "./scene_screen.js";
import { Session } from "./session.js";
import { VideoScreen } from "./video_screen.js";
import { World } from "./world.js";

async function start() {
  /** @type {Page} */
  const page = await load(document.body.dataset.root ?? "");
  const font = new FontFace("replaykit", await load(page.font), { weight: "620", featureSettings: '"tnum"' });
  document.fonts.add(await font.load());
  const session = new Session(page, await World.load(page));
  session.size = sizeOf(byId("picture"));
  const screen = await (page.video ? VideoScreen.load(page.video, session) : SceneScreen.load(session));
  await new Player(session, screen).run();
}

const lose = () => fail(new PageError("The browser has taken its graphics away. Load the page again."));
addEventListener("webglcontextlost", lose, true);
start().catch(fail);
