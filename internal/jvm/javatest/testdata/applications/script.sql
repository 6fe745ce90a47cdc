create table customer(id int primary key, name varchar(40), region int);
create table sale(id int primary key, customer int references customer, amount decimal(10, 2), note varchar(80));
insert into customer select x, 'customer ' || x, mod(x, 7) from system_range(1, 500);
insert into sale select x, 1 + mod(x * 31, 500), mod(x * 17, 1000) / 4.0, repeat('n', mod(x, 60)) from system_range(1, 8000);
create index by_amount on sale(amount);
update sale set amount = amount + 1 where mod(id, 5) = 0;
delete from sale where amount < 10;
select region, count(*), sum(amount), max(length(note)) from sale join customer c on c.id = customer group by region order by region;
select id, amount, rank() over (order by amount desc) from sale where amount > 249 order by id limit 5;
