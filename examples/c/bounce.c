/* Balls bounce in a pen, and players blast them apart. See docs/protocol.md.
 *
 *     cc -O2 -o bounce bounce.c
 *     replaykit record -o bounce.rkr --sim-command ./bounce --duration 20s --set balls=600
 *     replaykit render bounce.rkr --sim-command ./bounce -o bounce.mp4
 */

#include "wire.h"

enum { MOST_BALLS = 20000, MOST_BLASTS = 16, PEN = 20000, RADIUS = 500, REACH = 7000, GRAVITY = 12 }; /* millimetres */

static int32_t count, players, tick, place[MOST_BALLS][3], speed[MOST_BALLS][3];
static float blasts[MOST_BLASTS][3];
static int blast_count;

static int32_t within(int64_t value, int32_t low, int32_t high) { return value < low ? low : value > high ? high : value; }

static void start(Value request) {
    uint64_t dice = int_or(get(request, "seed"), 0);
    count = within(int_or(get(get(request, "options"), "balls"), 400), 1, MOST_BALLS);
    players = within(int_or(get(request, "players"), 1), 1, MOST_BLASTS);
    tick = blast_count = 0;
    memset(speed, 0, sizeof speed);
    for (int ball = 0; ball < count; ball++)
        for (int axis = 0; axis < 3; axis++) {
            dice = dice * 6364136223846793005u + 1442695040888963407u;
            place[ball][axis] = axis == 1 ? RADIUS + (int32_t)(dice >> 52) : (int32_t)((dice >> 33) % (2 * PEN)) - PEN;
        }
    put_map(4);
    put_text("name"), put_text("bounce");
    put_text("rules_version"), put_int(1);
    put_text("tick_rate"), put_int(30);
    put_text("calls"), put_list(4), put_text("bot"), put_text("restore"), put_text("scene"), put_text("cues");
}

static void blast(int32_t x, int32_t z) {
    for (int ball = 0; ball < count; ball++) {
        int64_t dx = place[ball][0] - x, dz = place[ball][2] - z;
        int64_t force = REACH - (dx * dx + dz * dz) / REACH;
        if (force <= 0) continue;
        speed[ball][0] += dx * force / 90000, speed[ball][1] += force / 18, speed[ball][2] += dz * force / 90000;
    }
    blasts[blast_count][0] = x / 1000.0f, blasts[blast_count++][2] = z / 1000.0f;
}

static void step(Value request) {
    Head commands = head_of(get(request, "commands"));
    tick++, blast_count = 0;
    for (Value command = commands.rest; commands.number-- && blast_count < MOST_BLASTS; command = after(command)) {
        Value kind = after(head_of(command).rest), args = after(kind);
        if (is(kind, "blast")) blast(within(int_or(get(args, "x"), 0), -PEN, PEN), within(int_or(get(args, "z"), 0), -PEN, PEN));
    }
    for (int ball = 0; ball < count; ball++) {
        speed[ball][1] -= GRAVITY;
        for (int axis = 0; axis < 3; axis++) {
            int32_t wanted = place[ball][axis] + speed[ball][axis];
            place[ball][axis] = within(wanted, axis == 1 ? RADIUS : -PEN, PEN);
            speed[ball][axis] = speed[ball][axis] * (place[ball][axis] == wanted ? 99 : -65) / 100;
        }
    }
    put_nil();
}

static void state(void) {
    put_map(3);
    put_text("tick"), put_int(tick);
    put_text("place"), put_array("<i4", place, count, 3);
    put_text("speed"), put_array("<i4", speed, count, 3);
}

static void restore(Value saved) {
    tick = int_or(get(saved, "tick"), 0), blast_count = 0;
    get_array(get(saved, "place"), place, count * sizeof *place);
    get_array(get(saved, "speed"), speed, count * sizeof *speed);
    put_nil();
}

static void bot(int player) {
    int fires = tick % (40 * players) == 40 * player + 30;
    put_list(fires);
    if (!fires) return;
    put_list(3), put_int(player), put_text("blast"), put_map(2);
    put_text("x"), put_int(place[tick % count][0]);
    put_text("z"), put_int(place[tick % count][2]);
}

static void scene(void) {
    static int32_t ids[MOST_BALLS], teams[MOST_BALLS];
    static float metres[MOST_BALLS][3];
    for (int ball = 0; ball < count; ball++) {
        ids[ball] = ball, teams[ball] = ball % players;
        for (int axis = 0; axis < 3; axis++) metres[ball][axis] = place[ball][axis] / 1000.0f;
    }
    put_list(1), put_map(4);
    put_text("model"), put_text("sphere");
    put_text("ids"), put_array("<i4", ids, count, 0);
    put_text("positions"), put_array("<f4", metres, count, 3);
    put_text("teams"), put_array("<i4", teams, count, 0);
}

static void cues(void) {
    put_list(1), put_map(2);
    put_text("kind"), put_text("explosion");
    put_text("positions"), put_array("<f4", blasts, blast_count, 3);
}

int main(void) {
    use_binary_streams();
    fwrite("RKSIM\r\n", 1, 8, stdout);
    put_map(1), put_text("protocol"), put_int(1);
    send_message();
    for (Value request; (request = receive_message()); send_message()) {
        Value call = get(request, "call");
        put_map(1), put_text("result");
        if (is(call, "start")) start(request);
        else if (is(call, "step")) step(request);
        else if (is(call, "state")) state();
        else if (is(call, "restore")) restore(get(request, "state"));
        else if (is(call, "bot")) bot(int_or(get(request, "player"), 0));
        else if (is(call, "scene")) scene();
        else if (is(call, "cues")) cues();
        else fail("unknown call");
    }
    return 0;
}
