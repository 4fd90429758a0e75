# Two machines with 8 GPUs each. On both, pass --machine_rank (0 or 1) and --main_process_ip (machine 0's address).
# output_dir and data.cache_dir must be on a file system that both see.
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_machines: 2
num_processes: 16
machine_rank: 0
main_process_port: 29500
rdzv_backend: static
same_network: true
mixed_precision: bf16
