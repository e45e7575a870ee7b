version: 1
extends: ascend.yaml
name: Ascend 910B1
