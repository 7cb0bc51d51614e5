import numpy as np
import pytest

import replaykit as rk


def gaps(these, those):
    return np.linalg.norm(these[:, None, ::2] - those[None, :, ::2], axis=2)


def test_an_army_marches_round_sea_and_cliffs_and_forms_up_at_rest(match, map_name):
    played = match(map=map_name, units=1200, players=2).remove(1)
    terrain, goal = played.game.stage().terrain, played.actors("tower").positions[2]
    played.send_all(0, goal)
    route = played.game.route(0)
    assert route[:, 1].min() > 0
    assert gaps(route[[0, -1]], np.array([played.army(0)[0], goal])).diagonal().max() < 6
    for _ in range(130):
        x, y, z = played.wait(10).army(0).T
        assert y.min() > 0
        assert abs(terrain.height_at(x + 0.01, z) - y).max() < 0.025
    army = played.army(0)
    assert gaps(army, goal[None]).max() < 60
    assert np.percentile(np.sort(gaps(army, army))[:, 1], 5) > 1
    assert (played.wait(5).army(0) == army).all(axis=1).mean() > 0.85


def test_a_move_takes_only_the_players_units_within_its_circle(match):
    played = match()
    before = played.wait(20).actors("figure")
    x, _, z = before.positions[0].round().astype(int).tolist()
    played.order(0, "move", x=x, z=z, radius=25, to_x=0, to_z=0)
    moved = np.linalg.norm(played.wait(15).actors("figure").positions - before.positions, axis=1) > 2
    assert (moved == ((gaps(before.positions, np.array([[x, 0, z]]))[:, 0] < 25) & (before.teams == 0))).all()


@pytest.mark.parametrize(("players", "units"), [(2, 5000), (3, 5000), (4, 5000), (2, 40), (4, 30_000)])
def test_first_contact_comes_within_twenty_seconds(match, map_name, players, units):
    played = match(players, players, map=map_name, units=units)
    assert any(len(played.play(1).cues("shot")) for _ in range(200))


def test_fronts_keep_a_gap_and_soldiers_keep_apart_without_vibrating(match):
    played = match(players=4, units=5000).play(250)
    red = played.army(0)
    enemies = np.concatenate([played.army(team) for team in (1, 2, 3)])
    assert 15 < np.percentile(gaps(red, enemies).min(axis=1), 3) < 30
    assert np.percentile(np.sort(gaps(red, red))[:, 1], 10) > 0.7
    states = [played.play(1).snapshot() for _ in range(20)]
    steps = np.diff([state["position"] for state in states], axis=0)
    turns = np.diff([state["heading"][:, 0] for state in states], axis=0).astype(int)
    assert ((steps[1:] * steps[:-1]).sum(axis=2) < 0).mean() < 0.02
    assert (turns[1:] * turns[:-1] < 0).mean() < 0.03


def test_a_point_is_captured_by_standing_at_it_and_then_scores(match):
    played = match().remove(1)
    played.send_all(0, played.actors("tower").positions[-1])
    assert any(0 in played.wait(1).cues("capture").teams for _ in range(600))
    towers = played.wait(400).actors("tower")
    assert towers.teams[-1] == 0
    before = played.game.readouts()["Red"]
    assert played.wait(10).game.readouts()["Red"] - before == (towers.teams == 0).sum()


def test_reinforcements_have_fresh_ids_and_march_to_the_rally(match):
    played = match().remove(1)
    state = played.snapshot()
    state["status"][:150, 0] = 0
    played.game.restore(state)
    x, _, z = goal = played.actors("tower").positions[-1]
    played.order(0, "rally", point=0, x=round(x), z=round(z))
    soldiers = played.wait(700).actors("figure")
    assert len(soldiers) > 140
    assert soldiers.ids.min() >= 300
    assert gaps(soldiers.positions, goal[None]).max() < 40


def test_an_airstrike_flies_over_throws_soldiers_and_must_cool_down(match):
    played = match().wait(400)
    x, _, z = played.army(1)[0].round().astype(int).tolist()
    played.order(0, "airstrike", x=x, z=z)
    assert "ready in 50 s" in played.game.refuse(rk.Command(0, "airstrike", {"x": x, "z": z}))
    terrain, bombs, highest = played.game.stage().terrain, 0, 0.0
    for _ in range(90):
        bombs += (played.wait(1).cues("explosion").strengths == 2).sum()
        x, y, z = played.actors("aircraft").positions.T
        assert (y > terrain.height_at(x, z) + 5).all()
        x, y, z = played.game.scene()[1].positions.T
        highest = (y - terrain.height_at(x, z)).max(initial=highest)
    assert bombs == 8
    assert highest > 3
    assert len(played.army(1)) < 150


def test_a_team_that_surrenders_fades_away_while_the_rest_play_on(match):
    played = match(players=3).play(100)
    played.order(1, "surrender")
    assert "surrendered" in played.game.refuse(rk.Command(1, "surrender"))
    assert not len(played.play(100).army(1))
    assert 1 not in played.actors("tower").teams
    assert not played.game.finished


def test_a_short_match_ends_with_the_best_score_winning(match):
    played = match(players=4, length=120).play(1199)
    assert played.game.winner is None
    scores = played.play(1).game.readouts()
    assert list(scores.values())[played.game.winner] == max(scores.values())
    assert played.game.refuse(rk.Command(0, "surrender")) == "the match is over"
    assert played.play(50).game.readouts() == scores


def test_bots_are_still_fighting_at_full_strength_after_ten_minutes(match):
    played, commands = match(players=4, units=2000), []
    owners, captures = played.actors("tower").teams, 0
    for _ in range(120):
        for _ in range(50):
            letter = played.commands()
            assert not any(map(played.game.refuse, letter))
            played.game.step(letter)
            commands += letter
        assert len(played.actors("figure")) > 0.7 * 2000
        before, owners = owners, played.actors("tower").teams
        captures += (before != owners).sum()
    assert captures > 15
    assert {command.kind for command in commands} == {"move", "rally", "airstrike"}
    assert len(commands) <= 2 * 600
    assert sum(len(played.play(1).cues("shot")) for _ in range(300)) > 1000
