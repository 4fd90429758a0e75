# A copy of the model on each GPU of one machine. Pass --num_processes to match yours.
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_machines: 1
num_processes: 8
mixed_precision: bf16
