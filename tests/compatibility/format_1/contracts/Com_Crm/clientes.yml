file: {as_of_format: "%Y-%m-%d"}
load_type: full
write_strategy: scd2
primary_key: [codigo]
data_types: {codigo: string, cidade: string}
