import numpy as np
import pytest


def test_soldiers_stand_on_the_drawn_surface(match, map_name):
    played = match(map=map_name, units=2000).play(150)
    x, y, z = played.actors("figure").positions.T
    assert y == pytest.approx(played.game.stage().terrain.height_at(x, z), abs=1e-3)


def test_actors_move_smoothly_and_a_soldiers_id_never_comes_back(match):
    played, before, gone = match(players=4, units=600), {}, set()
    for _ in range(600):
        batches = played.play(1).game.scene()
        ids = np.concatenate([batch.ids for batch in batches])
        assert len(set(ids.tolist())) == len(ids)
        now = {}
        for batch in batches[:2]:
            now.update(zip(batch.ids.tolist(), np.column_stack([batch.positions, batch.phases]), strict=True))
        changes = np.array([now[unit] - before[unit] for unit in now.keys() & before.keys()]).reshape(-1, 4)
        assert abs(changes[:, :3]).max(initial=0) < 4
        assert ((changes[:, 3] >= 0) & (changes[:, 3] < 0.3)).all()
        assert not gone & now.keys()
        gone |= before.keys() - now.keys()
        before = now
    assert len(gone) > 100


def test_a_soldier_at_rest_has_its_feet_together(match):
    played = match().remove(1)
    played.send_all(0, played.actors("tower").positions[0] / 2)
    phases = played.wait(600).actors("figure").phases
    assert np.median(phases) > 0
    assert (phases % 0.5 == 0).mean() > 0.9


def test_a_grenade_explodes_where_and_when_its_throw_ends(match):
    played, due, exploded = match(players=4, units=2000), set(), set()
    for tick in range(400):
        throws = played.play(1).cues("throw")
        assert (throws.durations <= 3).all()
        due |= {(tick + round(10 * time), *end) for time, end in zip(throws.durations, throws.ends, strict=True)}
        exploded |= {(tick, *place) for place in played.cues("explosion").positions}
    assert len(due) > 10
    assert {blast for blast in due if blast[0] < 400} <= exploded


def test_shots_are_spread_over_their_tick(match):
    offsets = match(players=4, units=5000).play(220).cues("shot").offsets
    assert offsets.min() < 0.2 < 0.8 < offsets.max()


def test_the_stage_has_every_model_and_team_that_the_scene_uses(match):
    game = match(players=3).game
    stage = game.stage()
    assert list(stage.teams) == list(game.readouts()) == ["Red", "Blue", "Gold"]
    assert set(stage.models) == {"tower", "crown", "aircraft"}
    for model in stage.models.values():
        a, b, c = model.vertices[model.triangles].transpose(1, 0, 2)
        assert (a * np.cross(b, c)).sum() > 0, "triangles must face outward"
        assert len(model.triangles) < 400
        assert (model.tints * model.glows).max() == 1
