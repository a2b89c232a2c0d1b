# For plain `soda scan -d lago -c configuration.yml checks/`.
# The connection is that of the dbt target (PRATA_TARGET, else the profile's default). Results go to the schema `meta`.
data_source lago:
  type: prata
