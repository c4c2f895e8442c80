int table[100000000] = {1};
int main()
{
    return table[0] - 1;
}
