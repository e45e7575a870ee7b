npusim_layer(config USES base)
file(GLOB shipped_configs CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/configs/*.yaml)
npusim_embed(npusim_config shipped_configs ${shipped_configs})
