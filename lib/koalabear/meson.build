folders += {'koalabear': files('poseidon2.cpp')}
