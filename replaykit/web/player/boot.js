/** The one script that stands in a page as text. It unpacks the player, which is a parcel like any other. */

import { fail, notice, PageError } from "./notice.js";
import { load } from "./parcels.js";

async function boot() {
  if (!document.getElementById("whole")) throw new PageError("This file was cut short. Download it again.");
  if (!globalThis.DecompressionStream) throw new PageError("This page needs a browser from 2023 or later.");
  const script = document.createElement("script");
  script.textContent = await load(document.body.dataset.player ?? "");
  document.head.append(script);
}

notice("Loading…");
addEventListener("DOMContentLoaded", () => boot().catch(fail));
