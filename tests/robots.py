"""Small MuJoCo models, and ways to record them."""

import mujoco

from replaykit.adapters.mujoco import MujocoRecorder

HOPPER = """
<mujoco>
  <option timestep="0.005"/>
  <worldbody>
    <geom type="plane" size="0 0 1"/>
    <site name="goal" pos="1 0 .1" size=".05" rgba="1 0 0 1"/>
    <body name="post" pos="0 2 .5"><geom type="box" size=".1 .1 .5"/></body>
    <body name="hand" mocap="true" pos="0 -1 1"><geom size=".05" contype="0" conaffinity="0"/></body>
    <body name="torso" pos="0 0 1">
      <freejoint/>
      <geom type="capsule" size=".1 .15"/>
      <camera name="track" mode="trackcom" pos="0 -3 0" xyaxes="1 0 0 0 0 1" fovy="30"/>
      <body name="hip" pos="0 0 -.2">
        <body name="foot">
          <joint name="knee" axis="0 1 0" damping="1"/>
          <geom type="capsule" fromto="0 0 0 .1 0 -.4" size=".04"/>
        </body>
      </body>
    </body>
  </worldbody>
  <actuator><general joint="knee" dyntype="filter" dynprm=".05" gainprm="10"/></actuator>
</mujoco>
"""

# Under this light, MuJoCo shows each surface in just its own colour.
SAMPLER = """
<mujoco>
  <option timestep="0.01" gravity="0 0 0"/>
  <visual><headlight ambient="1 1 1" diffuse="0 0 0" specular="0 0 0"/></visual>
  <statistic extent="2"/>
  <asset>
    <texture name="grid" type="2d" builtin="checker" width="128" height="128" rgb1=".9 .9 .9" rgb2=".3 .3 .9"/>
    <texture name="flat" type="2d" builtin="flat" width="128" height="128"/>
    <texture name="cube" type="cube" builtin="checker" width="128"/>
    <material name="grid" texture="grid" texrepeat="1.5 .8" texuniform="true"/>
    <material name="flat" texture="flat"/>
    <material name="even" texture="flat" texrepeat="5 7" texuniform="true"/>
    <material name="cube" texture="cube"/>
    <material name="even cube" texture="cube" texuniform="true"/>
    <material name="overruled" rgba="0 1 0 1"/>
    <hfield name="hills" nrow="3" ncol="4" size=".5 .35 .3 .05" elevation="0 .2 1 .3  0 .5 .6 0  .3 0 0 .8"/>
    <mesh name="wedge" vertex="0 0 0  .4 0 0  0 .4 0  0 0 .4"/>
    <mesh name="mapped" vertex="0 0 0  .4 0 0  0 .4 0  0 0 .4"
      texcoord="0 0  1 0  1 1  0 1" face="0 2 1  0 1 3  0 3 2  1 2 3"/>
  </asset>
  <default><geom contype="0" conaffinity="0"/><material specular="0"/></default>
  <worldbody>
    <geom type="plane" size="0 0 1" pos=".2 .1 -.1" material="grid"/>
    <geom type="hfield" hfield="hills" pos="-1 1.2 .1" material="flat"/>
    <geom type="plane" size=".35 .25 1" pos="1.2 1.1 .4" euler="40 0 10" material="flat"/>
    <geom type="mesh" mesh="mapped" pos="-.3 .9 .1" material="flat"/>
    <geom size="1" group="3"/>
    <site name="top" pos="-.2 1 1.2" size=".05" rgba="0 1 1 1"/>
    <site name="side" pos=".1 1 1.4" group="3"/>
    <geom name="pole" type="cylinder" size=".2 .05" pos=".2 1 1" euler="90 0 0" material="overruled" rgba="1 0 0 1"/>
    <body name="weight" pos=".5 1 .3">
      <joint type="slide"/><geom type="box" size=".1 .1 .1" rgba="1 0 1 1"/><site name="hook" pos="0 0 .1" group="3"/>
    </body>
    <body name="flat" pos="-1.3 .1 .4" euler="10 0 3">
      <freejoint/>
      <geom size=".2" material="flat"/>
      <geom type="capsule" pos=".5 0 0" size=".13 .14" euler="20 30 0" material="flat"/>
      <geom type="cylinder" pos="1 0 0" size=".17 .14" euler="40 0 0" material="flat"/>
      <geom type="box" pos="1.5 0 0" size=".17 .12 .2" euler="0 0 30" material="even"/>
      <geom type="ellipsoid" pos="2 0 0" size=".22 .12 .17" material="flat"/>
      <geom type="mesh" mesh="wedge" pos="2.4 0 -.1" material="flat"/>
    </body>
    <body name="cube" pos="-1.1 -.8 .3">
      <freejoint/>
      <geom size=".2" material="cube"/>
      <geom type="capsule" pos=".5 0 0" size=".13 .14" euler="20 30 0" material="even cube"/>
      <geom type="cylinder" pos="1 0 0" size=".17 .14" euler="40 0 0" material="cube"/>
      <geom type="box" pos="1.5 0 0" size=".17 .12 .2" euler="0 0 30" material="even cube"/>
      <geom type="mesh" mesh="wedge" pos="1.9 0 -.1" material="cube"/>
    </body>
    <body mocap="true" pos=".3 -2.9 2.3" euler="54 4 3"><camera name="eye" fovy="40"/></body>
  </worldbody>
  <tendon>
    <spatial width=".04" rgba="1 1 0 1">
      <site site="top"/><geom geom="pole" sidesite="side"/><site site="hook"/>
    </spatial>
  </tendon>
</mujoco>
"""


def load(xml=HOPPER):
    model = mujoco.MjModel.from_xml_string(xml)
    return model, mujoco.MjData(model)


def record(path, model, data, steps=200, before=lambda number: None, **options):
    with MujocoRecorder(path, model, data, **options) as recorder:
        for number in range(steps):
            before(number)
            recorder.step()
    return path
